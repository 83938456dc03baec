# Written by leeway.
# To draw it again, run here: gnuplot surface.gp
name = 'surface'
data = name . '.dat'
width = 640.0
height = 552.0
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
    set label "foraging: Pmax<=p [ F<k \"deposited2\" ]" at screen 0.5, 1 - 17/height center font 'DejaVu Sans Bold'
    set palette defined (0 '#ffffd9', 1 '#c7e9b4', 2 '#7fcdbb', 3 '#41b6c4', 4 '#1d84bb')
    set pm3d scansautomatic border lw 0.3 lc rgb '#607080'
    set xyplane 0; set border 127+256+512 back
    set grid xtics ytics ztics back lt 1 lw 0.4 lc rgb '#d0d0d0'
    set xtics offset 0, -0.3; set ytics offset 0, -0.3
    set xrange [0:5]
    set xtics ("0.25" 0, "0.5" 1, "0.75" 2, "0.9" 3, "0.95" 4, "0.99" 5)
    set xlabel "Ceiling" rotate parallel offset 0, -0.6
    set yrange [0:4]
    set ytics ("14" 0, "12" 1, "10" 2, "8" 3, "6" 4)
    set ylabel "Steps" rotate parallel offset 0, -0.6
    unset logscale z; set zrange [0.25:0.99]; set format z '%.8g'
    set ztics 0.2
    unset logscale cb; set cbrange [0.25:0.99]; set format cb '%.8g'
    set cbtics 0.2
    set zlabel "Probability" rotate parallel offset -1, 0
    set view 62, 232
    set margins at screen 175/width, at screen 515/width, at screen 183/height, at screen 433/height
    set label "" at screen 345/width, 504/height center
    splot data index 0 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 1 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 2 using 1:2:3 with pm3d, \
        data index 3 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 4 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 5 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 6 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    unset border; unset tics; unset grid; unset object; unset logscale
    unset xlabel; unset ylabel
    set margins at screen 0/width, at screen 640/width, at screen 0/height, at screen 58/height
    set key inside center center horizontal Left reverse samplen 2
    plot [0:1][0:1] NaN notitle, \
        keyentry with lines dt (12,8) lw 1.4 lc rgb '#b2182b' title 'threshold', \
        keyentry with vectors nohead lw 2.2 lc rgb 'black' title 'value = threshold', \
        keyentry with points pt 7 ps 1.1 lc rgb '#b2182b' title 'frontier'
    unset multiplot
    unset output
}
