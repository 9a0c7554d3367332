"""Tables written as text. One pass finds each column's type from all of its cells, and a second reads it."""
