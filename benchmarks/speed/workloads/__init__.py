"""One call of each public function, by topic, for `benchmarks.speed.functions` to time."""
