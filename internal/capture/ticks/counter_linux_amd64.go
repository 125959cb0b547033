package ticks

const counterName = "tsc"
