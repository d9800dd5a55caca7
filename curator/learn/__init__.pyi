from .clustering import cluster as cluster
from .curation_impact import impact as impact
from .encoding import encode as encode
from .features.encoder import CompositionEncoder as CompositionEncoder
from .prediction import predict as predict
from .training import train as train
