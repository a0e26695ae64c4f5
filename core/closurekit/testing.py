"""The conformance kit, for a plugin's own tests. `closurekit plugins verify` runs the same checks.

@pytest.mark.parametrize("check", closurekit.testing.checks("my-format"), ids=str)
def test_conforms(check):
    check()
"""

from closurekit._plugin_kit.conformance.check import Check, ConformanceError, Outcome
from closurekit._plugin_kit.conformance.kit import checks, verify

__all__ = ["Check", "ConformanceError", "Outcome", "checks", "verify"]
