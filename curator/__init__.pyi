from . import discover as discover
from . import learn as learn
from .api import Result as Result
from .api import check as check
from .api import curate as curate
from .api import curate_in_pieces as curate_in_pieces
from .api import undo as undo
from .chemistry import parse_formula as parse_formula
from .comparison.changes import diff as diff
from .drafting import init as init
from .errors import CuratorError as CuratorError
from .errors import InputError as InputError
from .errors import RuleError as RuleError
from .multitable.merging import MergeResult as MergeResult
from .multitable.merging import merge as merge
from .ruleset.loader import load_rules as load_rules

__version__: str
