"""The turns of --rpm and --tpm, which all jobs and conversations share through Redis."""

import time

from redis import Redis, RedisError

from purify.pipelines.judges.llm.ledger.base import CATCH_UP_SECONDS, next_turn

# By Redis's clock, since those of the workers may differ.
_TURN = """
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6
local start = tonumber(redis.call('GET', KEYS[1]) or 0)
if start < now - ARGV[2] then start = now end
local free = start + ARGV[1]
redis.call('SET', KEYS[1], string.format('%.6f', free), 'EX', math.ceil(free - now) + 60)
return tostring(start - now)
"""


class SharedRateLimits:
    """While Redis is away, each keeps the limit by itself."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._free_at = 0.0

    def turn(self, limit: str, seconds: float) -> float:
        """As `RateLimiter.turn`."""
        try:
            key = f"purify:turn:{limit}"
            return float(self._redis.eval(_TURN, 1, key, seconds, CATCH_UP_SECONDS))
        except RedisError:
            start = next_turn(self._free_at, time.time())
            self._free_at = start + seconds
            return start - time.time()
