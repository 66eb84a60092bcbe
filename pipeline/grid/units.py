"""The numbers in which ways and grids are measured. The SQL takes them from here too."""

import math

#: √2 to 32 binary places. Sums of steps are then exact, so equal ways tie in any order.
DIAGONAL = round(math.sqrt(2) * 2**32) / 2**32

#: Stored and estimated distances are whole numbers, this many to a cell.
STEP = 29
#: What a diagonal step adds to that: 41 / 29 is √2 to three places.
SLANT_EXTRA = round(STEP * (DIAGONAL - 1))
#: The stored distance where there is no way.
NO_WAY = 2**29
#: A way is near if it is estimated at no more than so many blocks, or so many cells. Across a
#: gate, one that looks straight must be within half as many blocks.
NEAR_BLOCKS, NEAR_CELLS = 16, 32
#: It is then measured on the cells, unless that takes more than so many straight steps.
MOST_STEPS = 1024

#: Clearance counts in this many parts of a cell.
CLEARANCE_SCALE = 4

#: Obstacles whose distances differ by no more than this many cells are equally near.
TIE = 1e-6

#: The side, in cells, of each tile of a stored raster.
RASTER_TILE = 128
#: A grid of ids is stored in strips of this many cells, taken in reading order.
STRIP = 2048
