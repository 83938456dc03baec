# Written by leeway.
# To draw it again, run here: gnuplot curve.gp
name = 'curve'
data = name . '.dat'
width = 1272.0
height = 504.0
zoom = 1.5
set encoding utf8
do for [format in 'png svg'] {
    if (format eq 'png') {
        set terminal pngcairo size zoom*width, zoom*height noenhanced font 'DejaVu Sans,9' fontscale zoom linewidth zoom pointscale 1.35*zoom
    } else {
        set terminal svg size width, height noenhanced font 'DejaVu Sans,12' background 'white'
    }
    set output name . '.' . format
    reset
    set multiplot
    unset key; unset colorbox
    set tics out nomirror scale 0.5
    set border lc rgb '#404040'
    set label "foraging-gap: Pmax<=0.5 [ F<k \"deposited2\" ]" at screen 0.5, 1 - 17/height center font 'DejaVu Sans Bold'
    set xrange [14:4]
    set format x '%.8g'; set xtics 3
    set xlabel "Steps"
    set border 3; set grid ytics lt 1 lw 0.4 lc rgb '#d0d0d0'
    unset logscale y; set yrange [0:0.9512992533]; set format y '%.8g'
    set ytics 0.2
    set ylabel "Probability"
    set margins at screen 90/width, at screen 610/width, at screen 110/height, at screen 440/height
    set label "Value = abstract bound" at screen 350/width, 456/height center
    plot data index 0 using 1:2 with lines lw 1.8 lc rgb '#1d6fa5', \
        data index 1 using 1:2 smooth unique with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 2 using 1:2 with points pt 2 ps 0.5 lc rgb '#404040', \
        data index 3 using 1:2 with points pt 7 ps 0.42 lc rgb 'black', \
        data index 4 using 1:2 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 726/width, at screen 1246/width, at screen 110/height, at screen 440/height
    set label "Value = true, any size" at screen 986/width, 456/height center
    plot data index 5 using 1:2 with lines lw 1.8 lc rgb '#1d6fa5', \
        data index 6 using 1:2 smooth unique with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 7 using 1:2 with points pt 2 ps 0.5 lc rgb '#404040', \
        data index 8 using 1:2 with points pt 7 ps 0.42 lc rgb 'black', \
        data index 9 using 1:2 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    unset border; unset tics; unset grid; unset object; unset logscale
    unset xlabel; unset ylabel
    set margins at screen 0/width, at screen 1272/width, at screen 0/height, at screen 58/height
    set key inside center center horizontal Left reverse samplen 2
    plot [0:1][0:1] NaN notitle, \
        keyentry with lines lw 1.8 lc rgb '#1d6fa5' title 'value', \
        keyentry with lines dt (12,8) lw 1.4 lc rgb '#b2182b' title 'threshold', \
        keyentry with points pt 2 ps 0.5 lc rgb '#404040' title 'computed, fails', \
        keyentry with points pt 7 ps 0.42 lc rgb 'black' title 'computed, holds', \
        keyentry with points pt 7 ps 1.1 lc rgb '#b2182b' title 'frontier'
    unset multiplot
    unset output
}
