# Draws what bench/closed_loop.py measured.
data = "../../results/parking-monitor/closed-loop.csv"
set datafile separator comma
set terminal pngcairo size 1300,760 font "DejaVu Sans,10" noenhanced
set output "closed-loop.png"
set multiplot layout 2,3 title "A day of parking: means of 20 seeds, with 95% confidence bands. Two parts wear out from hour 4, and are serviced at hour 16." font ",12"
set xrange [0:24]
set xtics 4 nomirror
set ytics nomirror
set xlabel "hour"
set border 3 lc "#666666"
set grid ytics lc "#dddddd" lt 1
set key top left Left reverse
set style fill transparent solid 0.2 noborder
set style line 1 lc "#d55e00" lw 2 dt 2
set style line 2 lc "#0072b2" lw 2
set style line 3 lc "#444444" lw 1.5 dt 3

edge(name, side) = column(name) + side * column(name.".ci")
set macros
band = "data using 'hour':(edge(shown, -1)):(edge(shown, 1)) with filledcurves notitle"
both = "for [i=1:2] data using 'hour':(edge(arm(i), -1)):(edge(arm(i), 1)) with filledcurves ls i notitle, for [i=1:2] data using 'hour':(column(arm(i))) with lines ls i title word('without with', i).' the monitor'"
arm(i) = word("without with", i).".".measure

set title "Fault probability lift_q3"
shown = "with.estimate"
plot [][0:0.5] @band ls 2, data using 'hour':'with.estimate' with lines ls 2 title "estimated", \
     data using 'hour':'with.rate' with lines ls 3 title "true"

set title "Deadline promised (s)"
measure = "promise"
plot [][65:90] @both

unset key
set title "Cars in the careful mode (%)"
measure = "careful"
plot [][-5:105] @both

set title "Broken deadlines (% of cars; 5 are allowed)"
measure = "broken"
plot [][0:*] @both, 5 ls 3 notitle

set title "Uptime (% of the time)"
measure = "uptime"
plot @both

set title "Cars parked per hour"
measure = "cars"
plot @both
unset multiplot
