"""Agreement, plausibility and faithfulness. Arrays and callables in, no torch."""
