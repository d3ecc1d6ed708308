"""Does training ever make a program worse, and how near does it come to the best? On problems drawn at random."""
