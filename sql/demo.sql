-- What `make demo` runs, in the sqlite3 shell.
.print Importing the synthetic sample ledger
.read sql/sample.sql
.mode box

.print
.print The specification grid
SELECT layer, population, excluding, period, direction, unit, round(participants) AS participants,
       round(gini, 3) AS gini, round(hhi) AS hhi, band
FROM spec_grid('sample');

.print
.print The range to report, and the choice that moves it most
SELECT layer, statistic, round(low, 3) AS low, round(main, 3) AS main, round(high, 3) AS high,
       round(ratio, 1) AS ratio, driver
FROM spec_range('sample') WHERE statistic IN ('hhi', 'gini', 'nakamoto');

.print
.print Where its funds end up
SELECT address, round(probability, 4) AS probability, state, archetype
FROM steady_state('sample') LIMIT 8;

.print
.print The whole study as one page, for a browser
SELECT write_report('sample', 'build/report.html', 'quorum=350000', 'proposal_threshold=25000',
                    'title=How concentrated is the synthetic sample?') AS written;
