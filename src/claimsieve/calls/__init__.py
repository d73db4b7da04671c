"""Each service's requests and responses, and the protocol that both it and its remote stand-in fill.

The classes mirror the messages of the same names in proto/claimsieve/v1.
"""

from claimsieve.calls.bank import *  # noqa: F403
from claimsieve.calls.gateway import *  # noqa: F403
from claimsieve.calls.inner import *  # noqa: F403
