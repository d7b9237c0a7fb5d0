# The constants of the plan. Each says what it trades, and the script in inst/benchmarks that judges
# it. Work is in nanoseconds of a nominal processor, at effort 1.
#
# A pair `by_depth` has a value for the plane and one for seven dimensions or more, with a geometric
# scale in between: blocks lose little in the plane, and much in many dimensions.
tuning <- list(
  by_depth = rbind(
    # Work for any table. More lowers E on small tables, where nobody waits long (subsets.R).
    least_work = c(0.045e9, 0.24e9),
    # Further work for each row kept and each pick. More pays for larger blocks (large.R).
    row_work = c(250, 4000),
    pick_work = c(1000, 45000),
    # Up to this work the target is embedded in double precision and the MMD is exact (subsets.R).
    exact_work = c(0.11e9, 0.3e9),
    # Candidates for each pick. In many dimensions fewer cuts are worth more than more (large.R).
    candidates = c(48, 24),
    # The fewest picks in a block: the error at its border against time (scaling.R).
    block_picks = c(16, 128),
    # Landmarks that carry the residual: error that adds up over blocks against time (large.R).
    landmarks = c(48, 256)
  ),
  # Sparse rows in over `dims` dimensions are nearly orthogonal, so landmarks carry little of the
  # residual from block to block. Few large blocks are then worth more than candidates (sparse.R).
  sparse = list(dims = 100, candidates = 16, block_picks = 1000),
  # Dense rows in over `dims` dimensions lose little in blocks, as the residual is mostly in their
  # means, which the driver carries exactly. So they get a share of the least work (wide.R).
  wide = list(dims = 200, least_work = 0.6, landmarks = 64),
  # Relative to one kernel value in double precision: a value in single precision, and greedy's
  # step for one member and candidate (throughput.R).
  single_precision = 0.42,
  greedy_step = 1.4,
  # Single-precision values for each member and candidate in a sweep: one to list replacements, and
  # the rest after moves (stages.R).
  scan = 2.5,
  # Blocks are this much larger under rules, which neighbours must make up for (splits.R).
  stretch = 2,
  # Where rows are not eligible (matching.R): a presample grows with the weight that moves `far`. A
  # displaced target gets one block, with `rows` and `target_rows` for each pick in the plane, if
  # that takes at most `work`. Past it, E may be some per cent above greedy's.
  coverage = list(far = 3, rows = 9, target_rows = 4, landmarks = 128, work = 8e9),
  # More chains use more threads, and pass less of the residual on (scaling.R).
  most_chains = 16,
  # The share of the work that follows greedy: of the least work, and of a large table's (stages.R).
  search_share = c(0.23, 0.13),
  # The path's share of that, its working sets, and its range of lambda1 in units of the members'
  # spacing. A longer path earns nothing once annealing follows (stages.R).
  path = list(share = 0.06, batch = 8, shortlist = 3, lambda1 = c(0.3, 2)),
  # The annealing: under a rough kernel by depth (subsets.R), and under a smooth one (smooth.R).
  anneal = rbind(
    # A full working set. Larger ones allow more exchanges, and smaller ones more sweeps. The
    # shortlist is at most half of the candidates for each pick.
    batch = c(72, 128, 32), shortlist = c(20, 16, 9), passes = c(40, 90, 60),
    # The first and last temperatures, in units of the spacing. Hotter explores more, and needs more
    # sweeps to settle.
    hot = c(0.06, 0.048, 0.15), cold = c(0.011, 0.011, 0.015),
    # The least first temperature, in units of the members' spread. A smooth kernel's spacing falls
    # quickly with n, while a move to another cluster costs no less.
    hot_spread = c(0, 0, 0.05),
    # A factor on its budget, as a smooth kernel gains much more from further sweeps.
    work = c(0.7, 0.7, 3.8),
    # Sweeps past these earn little, however small the table.
    sweeps = c(6, 7, 130)
  ),
  # The most candidates of a working set, whose Gram matrix should stay in cache.
  most_listed = 800,
  # The share of the working sets that the last exchanges visit, where they earn little (stages.R).
  least_coverage = 0.1,
  # Limits (matching.R and cliffs.R).
  limits = list(
    # The sweeps that find the multipliers, and those of the last exchange, end once totals are
    # `near` their bounds, in units of the root of the picks.
    multipliers = c(sweeps = 20, shortlist = 6, passes = 6, near = 0.5),
    exchange = c(sweeps = 7, shortlist = 8, passes = 16, near = 0.25),
    # A pool of `members` and `others`, the nearest of those `screened`, then meets the bounds
    # exactly. A larger one finds cheaper swaps, in quadratic time. The first is for a
    # `small_excess`, and the last for more broken bounds than the second can mend. Past
    # `most_broken`, a pool has so many of both `for_each_broken`.
    pool = rbind(
      members = c(50, 150, 280), others = c(200, 600, 470), screened = c(2000, 8000, 1600),
      work = c(1e5, 2e6, 2e6)
    ),
    small_excess = 24, most_broken = 1000, for_each_broken = c(3, 12),
    # What a swap may cost, and then factors on the work, as more rounds gain nothing: E against
    # time. Among `few` items any swap may be needed.
    prices = c(2, 8, 128, Inf), hard_work = c(16, 64), most_hard_rounds = 4, few = 100,
    stiffness = 0.02, hot = 0.03, cold = 0.005
  ),
  # The work of redrawing one member, besides that for each candidate (subsets.R).
  draw = 30,
  # Shards (shards.R).
  shards = list(
    # The least rows in the first read's sample: even regions against the caller's memory.
    sample = 4000,
    # Shards keep this multiple of the engine's presample, which is more even than theirs together.
    surplus = 2,
    # A region may have this many rows, or those of the largest shard. It has at least
    # `region_picks`, and where rows are not eligible, up to `ruled_region` rows are one: memory
    # against the error at its border.
    region = 10000, region_picks = 256, ruled_region = 250000,
    # The share of the waiting regions that a wave takes: busy workers against error that adds up.
    wave = 0.6,
    # The most tasks and bytes that travel together: the cost of a future against memory.
    batch = 16, bytes = 2^23
  ),
  # Groups (splits.R). Up to `whole` of them are one block, and more are cut into blocks of `block`,
  # from a presample of `candidates` for each group wanted, and at least `least`. Blocks of over
  # `exact_rows` rows get their kernel from the larger number of landmarks, in linear time. A block
  # weighs base_work + row_work * rows exchanges, or pair_work for each pair of groups if less.
  # Several blocks get an exact MMD only up to `exact_work`.
  groups = list(
    whole = 512, block = 256, candidates = 48, least = 4096, exact_rows = 6000, exact_work = 3e7,
    landmarks = c(128, 384), base_work = 4e5, row_work = 1200, pair_work = 400,
    hot = 0.3, cold = 0.03, most_price = 0
  ),
  # Joint partitions (partitions.R). Up to `whole` items are one block; `block` and `landmarks` go
  # by depth. Sweeps cost least_work, and item_work for each item. Tiny tables get tries / items^2
  # fresh starts, since their rules may bar every path between two answers. From `levelled` items
  # on, a little of the mean MMD is given up to bring the worst part near the best.
  parts = list(
    whole = 4200, block = c(512, 1024), landmarks = c(48, 128), neighbours = 32, far = 8,
    least_work = 1e8, item_work = 1e4, most_sweeps = 500, hot = 0.15, cold = 0.015, tries = 2000,
    most_slots = 100, levelled = 600, exact_work = 1e9
  ),
  # Random partitions (arms.R).
  random = list(
    # The sweeps of a search, between these numbers of items: balance against the time of a draw.
    sweeps = c(12, 110), sweep_items = c(150, 500),
    # Exchanges that scatter a start, for each row and for each group of uneven size.
    steps = c(4, 100),
    # Each of a pilot's `halvings` makes pilot_items / free items draws, within `pilot`. There is
    # no pilot past `most_items` or `most_parts`.
    pilot_items = 2000, pilot = c(3, 64), halvings = 5, most_items = 2500, most_parts = 64,
    # The allowances of sameness(). More of any gives closer parts and weaker tests.
    repeats = c(0.19, 0.41), most_repeats = 0.008, overlap = c(1.4, 0.02), added_overlap = 1.2,
    # The shares of those for repeats and overlap that the rules on groups may use.
    rule_sameness = c(0.5, 1.5),
    # Beside assigned items, a free one keeps this share of the variance of its part.
    least_doubt = 0.25,
    # The most slots for groups of uneven size: exact chances against sizes that are a few rows off.
    group_slots = 10
  ),
  # Tests of an effect (effects.R).
  effects = list(
    # Draws take at most this work, or that of so many partitions: power against time.
    work = 5e8, partitions = 50,
    # One more than the draws of an exact test, which fewer than `exact_items` always get.
    exact = c(200, 1000), exact_items = 200,
    # The draws of a larger test, and the fewest where items lean towards a part.
    rough = c(4, 80), leaning = 30,
    # Larger strata may lie in several cells, and lose at most 1 / this of their variance.
    small_stratum = 50,
    # The most numbers that the draws may hold.
    most_cells = 2e8,
    # The ratios of signal to noise that a ridge regression weighs, and its doubt of the high ones.
    signal_ratios = c(0, 4^(-2:14)), ratio_cost = 0.5,
    # Past this work for their principal components, columns give way to kernels with `landmarks`.
    feature_work = 2e9, landmarks = 100
  ),
  # Balanced margins (bias.R). The search stops at `goal` times the imbalance of chance. A lower
  # goal, more rank scores or more levels make the test error steadier, but lower. Holding the
  # `neighbours` undoes most of that; above `neighbour_rows` there is little to undo. After a repair
  # that adds `noise` of chance's imbalance, the search runs again.
  margins = list(
    goal = 0.09, scores = c(2, 4), rows_per_score = 100, score_weight = 0.6, most_levels = 100,
    neighbours = 3, neighbour_rows = 5000, drift_cost = 0.3, patience = 20000, noise = 0.02
  ),
  # Probability samples (partitions.R).
  samples = list(
    # The range of their number, and their rows in all.
    count = c(8, 400), copies = 2e5,
    # Against the error of rounding: the cost of one more copy of each row, where a sample counts as
    # at least `least_share` of them; the most that copies may cost; and the cost of blocks.
    copy_cost = 0.01, least_share = 0.04, most_cost = 0.06, block_cost = 0.06,
    # Sweeps for each row, or for `least_rows`, and their temperatures, between these numbers of
    # dimensions. In few, E soon stops falling. A smooth kernel gets the search of a partition.
    dims = c(2, 10), sweeps = c(26, 500), least_rows = 1000, hot = c(0.2, 0.15),
    cold = c(0.04, 0.015),
    # A factor on the sweeps under strata, whose swaps reach further and settle more slowly.
    stratified = 5,
    # An item's partners. The gaps to far ones are seldom in the cache, so they are kept a while.
    neighbours = 16, far = 4, far_sweeps = 4,
    # More steadies estimated totals, and raises the MMD.
    mass_cost = 0.5
  )
)
