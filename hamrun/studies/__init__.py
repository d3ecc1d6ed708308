"""Studies: programs x learners x settings x seeds, from one experiment file. docs/studies.md describes them."""
