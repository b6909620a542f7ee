-- A DateTime64(6) in ISO 8601, with no more of its fraction than it has.
time -> concat(replaceRegexpOne(replaceOne(toString(time), ' ', 'T'), '(?:\\.000)?000$', ''), 'Z') AS iso_time
