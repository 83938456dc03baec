# Written by leeway.
# To draw it again, run here: gnuplot heatmap.gp
name = 'heatmap'
data = name . '.dat'
width = 672.0
height = 532.0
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
    unset logscale cb; set cbrange [0.25:0.99]; set format cb '%.8g'
    set cbtics 0.2
    set object rectangle from graph 0, 0 to graph 1, 1 behind fs solid 1 noborder fc rgb '#c4c4c4'
    set palette defined (0 '#ffffd9', 1 '#c7e9b4', 2 '#7fcdbb', 3 '#41b6c4', 4 '#1d84bb')
    set cblabel "Probability" offset 1
    set xrange [-0.5:5.5]
    set xtics ("0.25" 0, "0.5" 1, "0.75" 2, "0.9" 3, "0.95" 4, "0.99" 5)
    set xlabel "Ceiling"
    set yrange [-0.5:4.5]
    set ytics ("14" 0, "12" 1, "10" 2, "8" 3, "6" 4)
    set ylabel "Steps"
    set colorbox user origin screen 562/width, 110/height size screen 14/width, 360/height
    set margins at screen 64/width, at screen 544/width, at screen 110/height, at screen 470/height
    set label "" at screen 304/width, 484/height center
    plot data index 0 using 1:2:(0.5):(0.5):3 with boxxyerror fs solid 1 lc palette, \
        data index 1 using 1:2:3:4 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 2 using 1:2 with points pt 2 ps 0.5 lc rgb '#404040', \
        data index 3 using 1:2 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    unset border; unset tics; unset grid; unset object; unset logscale
    unset xlabel; unset ylabel
    set margins at screen 0/width, at screen 672/width, at screen 0/height, at screen 58/height
    set key inside center center horizontal Left reverse samplen 2
    plot [0:1][0:1] NaN notitle, \
        keyentry with vectors nohead lw 2.2 lc rgb 'black' title 'boundary of what holds', \
        keyentry with points pt 2 ps 0.5 lc rgb '#404040' title 'fails', \
        keyentry with points pt 7 ps 1.1 lc rgb '#b2182b' title 'frontier'
    unset multiplot
    unset output
}
