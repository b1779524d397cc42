"""Every oracle. They look in this order, since one can explain a wrong answer that a later one would report too."""

from verifier.oracles import codegen, crash, identity, model, physical, script, step, toggle, validation, version
from verifier.oracles.oracle import Oracle

ORACLES: tuple[type[Oracle], ...] = (
    crash.AnalysisCrashOracle,
    validation.ValidationOracle,
    crash.PlanningCrashOracle,
    step.StepOracle,
    toggle.ToggleOracle,
    codegen.CodegenOracle,
    model.ModelOracle,
    physical.PhysicalOracle,
    script.ScriptOracle,
    identity.IdentityOracle,
    version.VersionOracle,
)
