# Written by leeway.
# To draw it again, run here: gnuplot heatmap.gp
name = 'heatmap'
data = name . '.dat'
width = 1154.0
height = 282.0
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
    unset logscale cb; set cbrange [0:0.9512992533]; set format cb '%.8g'
    set cbtics 0.2
    set object rectangle from graph 0, 0 to graph 1, 1 behind fs solid 1 noborder fc rgb '#c4c4c4'
    set palette defined (0 '#ffffd9', 1 '#c7e9b4', 2 '#7fcdbb', 3 '#41b6c4', 4 '#1d84bb')
    set cblabel "Probability" offset 1
    set xrange [-0.5:10.5]
    set xtics ("14" 0, "13" 1, "12" 2, "11" 3, "10" 4, "9" 5, "8" 6, "7" 7, "6" 8, "5" 9, "4" 10)
    set xlabel "Steps"
    set yrange [-0.5:0.5]
    unset ytics
    set colorbox user origin screen 1044/width, 110/height size screen 14/width, 110/height
    set margins at screen 24/width, at screen 504/width, at screen 110/height, at screen 220/height
    set label "Value = abstract bound" at screen 264/width, 234/height center
    plot data index 0 using 1:2:(0.5):(0.5):3 with boxxyerror fs solid 1 lc palette, \
        data index 1 using 1:2:3:4 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 2 using 1:2 with points pt 2 ps 0.5 lc rgb '#404040', \
        data index 3 using 1:2 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 546/width, at screen 1026/width, at screen 110/height, at screen 220/height
    set label "Value = true, any size" at screen 786/width, 234/height center
    plot data index 4 using 1:2:(0.5):(0.5):3 with boxxyerror fs solid 1 lc palette, \
        data index 5 using 1:2:3:4 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 6 using 1:2 with points pt 2 ps 0.5 lc rgb '#404040', \
        data index 7 using 1:2 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    unset border; unset tics; unset grid; unset object; unset logscale
    unset xlabel; unset ylabel
    set margins at screen 0/width, at screen 1154/width, at screen 0/height, at screen 58/height
    set key inside center center horizontal Left reverse samplen 2
    plot [0:1][0:1] NaN notitle, \
        keyentry with vectors nohead lw 2.2 lc rgb 'black' title 'boundary of what holds', \
        keyentry with points pt 2 ps 0.5 lc rgb '#404040' title 'fails', \
        keyentry with points pt 7 ps 1.1 lc rgb '#b2182b' title 'frontier'
    unset multiplot
    unset output
}
