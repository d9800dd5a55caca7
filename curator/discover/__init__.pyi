from .reduction import reduce as reduce
from .search_replay import replay as replay
from .suggestion import suggest as suggest
from .virtual_screening import screen as screen
