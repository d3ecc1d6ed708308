"""What a program means. It is lowered to instructions, and one interpreter runs those, on values or on symbols."""
