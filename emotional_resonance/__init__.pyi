# The one list of public names. Editors read it as imports, and `lazy_loader` imports each name at its first use.

from .analysis.comparisons import Comparison as Comparison
from .analysis.declare import declare_analysis as declare_analysis
from .findings.findings import Estimate as Estimate
from .findings.findings import Findings as Findings
from .analysis.options import option as option
from .findings.findings import Outcomes as Outcomes
from .analysis.plan import GroupedPlan as GroupedPlan, Plan as Plan
from .analysis.registration import register as register
from .analysis.result import Result as Result, load_result as load_result
from .benchmarks.exam import audit_benchmark as audit_benchmark
from .benchmarks.rulebooks import rulebook as rulebook
from .benchmarks.enhancement import enhance_benchmark as enhance_benchmark
from .benchmarks.exam import (
    register_benchmark as register_benchmark,
    run_benchmark as run_benchmark,
)
from .benchmarks.explorer import (
    explore_benchmark as explore_benchmark,
    write_explorer as write_explorer,
)
from .benchmarks.export import export_benchmark as export_benchmark
from .benchmarks.normalisation import normalize_benchmark as normalize_benchmark
from .benchmarks.rulebooks import Rulebook as Rulebook
from .benchmarks.schema import Benchmark as Benchmark, load_benchmark as load_benchmark
from .core.messages import InputError as InputError, ServiceError as ServiceError
from .experiments.uses.ask import ask as ask
from .experiments.hears.audit import audit as audit
from .experiments.hears.audit import check_clips as check_clips
from .experiments.hears.agreement import agreement as agreement
from .experiments.hears.cka import cka as cka
from .experiments.hears.explain import explain as explain
from .experiments.hears.decode import decode as decode
from .experiments.uses.direction import direction as direction
from .experiments.moved.text_directions import (
    EmotionDirections as EmotionDirections,
    emotion_directions as emotion_directions,
)
from .experiments.uses.evidence import evidence as evidence
from .experiments.moved.influence import influence as influence
from .experiments.uses.lens import Lens as Lens, lens as lens
from .experiments.hears.mode_test import mode_test as mode_test
from .experiments.inside.activations import Activations as Activations
from .experiments.inside.activations import activations as activations
from .experiments.inside.activations import load_activations as load_activations
from .experiments.inside.repair import repair as repair
from .experiments.inside.trace import trace as trace
from .experiments.inside.units import units as units
from .experiments.uses.occlusion import occlusion as occlusion
from .experiments.uses.perturb import make_pairs as make_pairs, perturb as perturb
from .experiments.moved.pocket import build_pocket as build_pocket
from .experiments.preflight import preflight as preflight
from .experiments.replication.reference_test import (
    add_references as add_references,
    reference_test as reference_test,
)
from .experiments.replication.study import study as study
from .experiments.hears.thresholds import audiogram as audiogram, thresholds as thresholds
from .experiments.hears.transfer import transfer as transfer
from .extract import listen as listen
from .report.blocks import Block as Block, Table as Table, Text as Text
from .report.blocks import link as link
from .report.plots import Plot as Plot
from .hearing_tests import hearing_test as hearing_test
from .models.answerers import Answerer as Answerer, Picture as Picture, ReplyStart as ReplyStart
from .models.interventions import Intervention as Intervention
from .models.listeners import Listener as Listener
from .models.loader import load_model as load_model
from .models.modules import from_torch as from_torch
from .models.services.clef import Clef as Clef
from .models.services.endpoints import Endpoint as Endpoint
from .probing import probe as probe
from .records.cache import cache as cache
from .records.directions import Direction as Direction, load_direction as load_direction
from .records.readings import Readings as Readings, load_readings as load_readings
from .records.registrations import Registration as Registration
from .records.packs import diff as diff, pack as pack, unpack as unpack
from .analysis.rescore import rescore as rescore
from .sound.clips import ClipSet as ClipSet
from .sound.corpora import corpus as corpus
from .sound.designs import Design as Design, draw_for as draw_for
from .sound.loader import load_clips as load_clips
from .sound.synth import Note as Note, Synthesiser as Synthesiser
from .sound.synth import finish as finish, steady_tone as steady_tone
from .stats.cross_validation import (
    HeldOut as HeldOut,
    cross_validate as cross_validate,
    permutation_test as permutation_test,
)
from .stats.probes import Detector as Detector, DifferenceOfMeans as DifferenceOfMeans
from .stats.probes import Kernel as Kernel, Ridge as Ridge
from .stats.intervals import Score as Score
from .stats.power import simulate_clips as simulate_clips
from .stats.tasks import TwoLabels as TwoLabels
from .stimuli import make_clips as make_clips
from .viewer import (
    compare as compare,
    journey as journey,
    layer_trace as layer_trace,
    score_table as score_table,
    scratch_paper as scratch_paper,
    write_viewer as write_viewer,
)
from .views.episodes import new_episode as new_episode, refresh_pages as refresh_pages
from .views.explorer import explore as explore
from .views.listening_test import listening_test as listening_test
from .voice.evaluation import evaluate_voice as evaluate_voice, register_voice as register_voice
from .voice.judgement import measure_voice as measure_voice
from .voice.live import serve_voice as serve_voice
from .voice.training import (
    FittedDecider as FittedDecider,
    fit_decider as fit_decider,
    load_decider as load_decider,
)
from .voice.live import live_voice as live_voice

__version__: str
