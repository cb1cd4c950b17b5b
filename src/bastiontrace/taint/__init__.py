"""From injections to findings: provenance, landings and the closure. No I/O."""
