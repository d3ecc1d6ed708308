"""Playing a program, frozen or while it learns: the player, evaluation, and the ways to drive it from outside."""
