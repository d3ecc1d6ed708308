"""The four ways across a grid, with North as +y."""

from hamlang.values import Named
from hamlang.vocabulary import Parameter

WAYS = {name: Named(way, name) for way, name in enumerate(("North", "East", "South", "West"))}
WAY = Parameter("way", int, 0, len(WAYS) - 1)

EASTWARD = (0, 1, 0, -1)
NORTHWARD = (1, 0, -1, 0)
