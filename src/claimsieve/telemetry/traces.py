"""OpenTelemetry spans, one for each call that a service answers. Off unless a collector is named."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from claimsieve import caller

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
_PROPAGATOR = TraceContextTextMapPropagator()

_tracers: list[trace.Tracer] = []


@contextmanager
def exporting(service: str) -> Iterator[None]:
    if not any(map(os.environ.get, _ENDPOINTS)):
        yield
        return
    from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider(
        resource=Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", service)})
    )
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    _tracers.append(provider.get_tracer("claimsieve"))
    try:
        yield
    finally:
        _tracers.pop()
        provider.shutdown()


def span(method: str, headers: Mapping[str, str]) -> AbstractContextManager[None]:
    return _span(_tracers[-1], method, headers) if _tracers else nullcontext()


def annotate(**attributes: str | float) -> None:
    if _tracers:
        trace.get_current_span().set_attributes(
            {f"claimsieve.{name}": value for name, value in attributes.items()}
        )


@contextmanager
def _span(tracer: trace.Tracer, method: str, headers: Mapping[str, str]) -> Iterator[None]:
    # An exception's message may quote a post, so only its status is recorded.
    with tracer.start_as_current_span(
        method,
        _PROPAGATOR.extract(headers),
        trace.SpanKind.SERVER,
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        carrier: dict[str, str] = {}
        _PROPAGATOR.inject(carrier)
        caller.current.set(replace(caller.current.get(), trace=tuple(carrier.items())))
        annotate(request_id=caller.current.get().request_id)
        try:
            yield
        except Exception as error:
            current.set_status(trace.StatusCode.ERROR, getattr(error, "code", "INTERNAL"))
            raise
