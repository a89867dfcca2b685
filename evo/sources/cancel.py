"""Stopping the queries of a call whose caller has gone."""

from contextvars import ContextVar
from threading import Event

cancelled: ContextVar[Event | None] = ContextVar("cancelled", default=None)
