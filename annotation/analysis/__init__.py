"""From judgements to statistics, tables, figures and prose. Pure."""
