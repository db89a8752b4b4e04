"""Monte Carlo simulation studies: generate, analyse, summarise."""
