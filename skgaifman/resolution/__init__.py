"""Entity resolution: pairs of entities that are likely one."""

from skgaifman.resolution._duplicates import find_duplicates
