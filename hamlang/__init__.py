"""The .ham language: parsing, static checks, and the interpreter that defines what a program means."""
