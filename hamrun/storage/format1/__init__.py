"""Reading the runs of format 1, which held structs field by field, and m as numbers of instructions and slots."""
