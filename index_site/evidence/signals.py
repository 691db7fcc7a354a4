from django.dispatch import Signal

# Sent with `component` and `records` (the newly appended ones), inside the storing transaction and before
# the component is assessed. A receiver may store further evidence.
evidence_appended = Signal()
