"""A domain's own modules and data files: finding them, noting which it reads, and playing it later from copies.

inventory.py   what was read, as plain data that a run keeps
folder.py      what the rest of hamrun enters around the domain's code, and asks what was read
workspace.py   the program's folder, or a replica of it, as the whole process's surroundings
loading.py     the domain class in a program's Python file
modules.py     imports from that folder, kept apart from those of every other
events.py      hears each file that is opened meanwhile
reads.py       the record of those, which scope.py says to keep, to fingerprint or to ignore
replica.py     the folder as it was, rebuilt from an inventory
"""
