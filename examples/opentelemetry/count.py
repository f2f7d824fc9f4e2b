from opentelemetry import propagate
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor

import polypool


def describe(span: ReadableSpan) -> str:
    parent = span.parent.span_id if span.parent else 0
    return f"{span.name}: trace {span.context.trace_id:032x}, child of {parent:016x}\n"


provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter(formatter=describe)))
tracer = provider.get_tracer("worker")


def main(text: str) -> int:
    task = polypool.current_task()
    parent = propagate.extract(task.context if task else {})
    with tracer.start_as_current_span(f"count {text}", context=parent):
        return len(text.split())
