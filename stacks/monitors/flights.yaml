# What a good day of flights looks like. Limits learned from the earlier days apply as well.
source: {warehouse: adw, table: ADWUSER01.FLIGHTS}
window: {column: time_hour, grain: day, timezone: America/New_York}
sensitive: [tailnum]
checks:
  - {rows: {min: 500}}
  - {column: dep_time, null_share: {max: 0.2}}  # a cancelled flight has no departure time
  - {column: distance, between: [1, 6000]}
  - {column: origin, values_in: [EWR, JFK, LGA]}
  - {unique: [carrier, flight, time_hour]}
