# Written by leeway.
# To draw it again, run here: gnuplot surface.gp
name = 'surface'
data = name . '.dat'
width = 1110.0
height = 959.0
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
    set label "robot: Pmax>=0.75 [ serviceHuman U<=(3*t) !serviceHuman ]" at screen 0.5, 1 - 17/height center font 'DejaVu Sans Bold'
    set palette defined (0 '#ffffd9', 1 '#c7e9b4', 2 '#7fcdbb', 3 '#41b6c4', 4 '#1d84bb')
    set pm3d scansautomatic border lw 0.3 lc rgb '#607080'
    set xyplane 0; set border 127+256+512 back
    set grid xtics ytics ztics back lt 1 lw 0.4 lc rgb '#d0d0d0'
    set xtics offset 0, -0.3; set ytics offset 0, -0.3
    set xrange [0:9]
    set xtics ("1" 0, "3" 2, "5" 4, "7" 6, "9" 8)
    set xlabel "Servicing cycles" rotate parallel offset 0, -0.6
    set yrange [0:5]
    set ytics ("1" 0, "2" 1, "3" 2, "4" 3, "5" 4, "6" 5)
    set ylabel "Max. velocity" rotate parallel offset 0, -0.6
    unset logscale z; set zrange [0:0.99857330322266]; set format z '%.8g'
    set ztics 0.2
    unset logscale cb; set cbrange [0:0.99857330322266]; set format cb '%.8g'
    set cbtics 0.2
    set zlabel "Probability" rotate parallel offset -1, 0
    set view 62, 322
    set margins at screen 120/width, at screen 310/width, at screen 728/height, at screen 863/height
    set label "Initial energy = 25" at screen 215/width, 911/height center
    splot data index 0 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 1 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 2 using 1:2:3 with pm3d, \
        data index 3 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 4 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 5 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 6 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 490/width, at screen 680/width, at screen 728/height, at screen 863/height
    set label "Initial energy = 20" at screen 585/width, 911/height center
    splot data index 7 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 8 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 9 using 1:2:3 with pm3d, \
        data index 10 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 11 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 12 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 13 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 860/width, at screen 1050/width, at screen 728/height, at screen 863/height
    set label "Initial energy = 15" at screen 955/width, 911/height center
    splot data index 14 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 15 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 16 using 1:2:3 with pm3d, \
        data index 17 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 18 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 19 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 20 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 120/width, at screen 310/width, at screen 439/height, at screen 574/height
    set label "Initial energy = 10" at screen 215/width, 622/height center
    splot data index 21 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 22 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 23 using 1:2:3 with pm3d, \
        data index 24 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 25 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 26 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 27 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 490/width, at screen 680/width, at screen 439/height, at screen 574/height
    set label "Initial energy = 5" at screen 585/width, 622/height center
    splot data index 28 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 29 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 30 using 1:2:3 with pm3d, \
        data index 31 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 32 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 33 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 34 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 860/width, at screen 1050/width, at screen 439/height, at screen 574/height
    set label "Initial energy = 4" at screen 955/width, 622/height center
    splot data index 35 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 36 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 37 using 1:2:3 with pm3d, \
        data index 38 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 39 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 40 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 41 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 120/width, at screen 310/width, at screen 150/height, at screen 285/height
    set label "Initial energy = 3" at screen 215/width, 333/height center
    splot data index 42 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 43 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 44 using 1:2:3 with pm3d, \
        data index 45 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 46 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 47 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 48 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 490/width, at screen 680/width, at screen 150/height, at screen 285/height
    set label "Initial energy = 2" at screen 585/width, 333/height center
    splot data index 49 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 50 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 51 using 1:2:3 with pm3d, \
        data index 52 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 53 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 54 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 55 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 860/width, at screen 1050/width, at screen 150/height, at screen 285/height
    set label "Initial energy = 1" at screen 955/width, 333/height center
    splot data index 56 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 57 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 58 using 1:2:3 with pm3d, \
        data index 59 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 60 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b'
    unset label; unset colorbox

    unset border; unset tics; unset grid; unset object; unset logscale
    unset xlabel; unset ylabel
    set margins at screen 0/width, at screen 1110/width, at screen 0/height, at screen 58/height
    set key inside center center horizontal Left reverse samplen 2
    plot [0:1][0:1] NaN notitle, \
        keyentry with lines dt (12,8) lw 1.4 lc rgb '#b2182b' title 'threshold', \
        keyentry with vectors nohead lw 2.2 lc rgb 'black' title 'value = threshold', \
        keyentry with points pt 7 ps 1.1 lc rgb '#b2182b' title 'frontier'
    unset multiplot
    unset output
}
