# Written by leeway.
# To draw it again, run here: gnuplot surface.gp
name = 'surface'
data = name . '.dat'
width = 1850.0
height = 1266.0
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
    set label "ward: success and safety and thrift" at screen 0.5, 1 - 17/height center font 'DejaVu Sans Bold'
    set label "6 of 12 slices of the lattice" at screen 0.5, 1 - 36/height center
    set palette defined (0 '#ffffd9', 1 '#c7e9b4', 2 '#7fcdbb', 3 '#41b6c4', 4 '#1d84bb')
    set pm3d scansautomatic border lw 0.3 lc rgb '#607080'
    set xyplane 0; set border 127+256+512 back
    set grid xtics ytics ztics back lt 1 lw 0.4 lc rgb '#d0d0d0'
    set xtics offset 0, -0.3; set ytics offset 0, -0.3
    set xrange [0:4]
    set xtics ("0.01" 1, "0.02" 3)
    set xlabel "Collision risk" rotate parallel offset 0, -0.6
    set yrange [0:3]
    set ytics ("8" 0, "9" 1, "10" 2, "12" 3)
    set ylabel "Deadline (s)" rotate parallel offset 0, -0.6
    unset logscale z; set zrange [0.25979845874:0.980114086]; set format z '%.8g'
    set ztics 0.2
    unset logscale cb; set cbrange [0.25979845874:0.980114086]; set format cb '%.8g'
    set cbtics 0.2
    set zlabel "success" rotate parallel offset -1, 0
    set view 62, 322
    set margins at screen 120/width, at screen 310/width, at screen 1017/height, at screen 1152/height
    set label "Lidar detection = 0.6, Expected energy = 18.5" at screen 215/width, 1200/height center
    splot data index 0 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 1 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 2 using 1:2:3 with pm3d, \
        data index 3 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 4 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 5 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 6 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 490/width, at screen 680/width, at screen 1017/height, at screen 1152/height
    set label "Lidar detection = 0.6, Expected energy = 22" at screen 585/width, 1200/height center
    splot data index 7 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 8 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 9 using 1:2:3 with pm3d, \
        data index 10 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 11 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 12 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 13 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 860/width, at screen 1050/width, at screen 1017/height, at screen 1152/height
    set label "Lidar detection = 0.8, Expected energy = 18.5" at screen 955/width, 1200/height center
    splot data index 14 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 15 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 16 using 1:2:3 with pm3d, \
        data index 17 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 18 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 19 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 1230/width, at screen 1420/width, at screen 1017/height, at screen 1152/height
    set label "Lidar detection = 0.8, Expected energy = 22" at screen 1325/width, 1200/height center
    splot data index 20 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 21 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 22 using 1:2:3 with pm3d, \
        data index 23 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 24 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 25 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 1600/width, at screen 1790/width, at screen 1017/height, at screen 1152/height
    set label "Lidar detection = 0.99, Expected energy = 18.5" at screen 1695/width, 1200/height center
    splot data index 26 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 27 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 28 using 1:2:3 with pm3d, \
        data index 29 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 30 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 31 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 32 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 120/width, at screen 310/width, at screen 728/height, at screen 863/height
    set label "Lidar detection = 0.99, Expected energy = 22" at screen 215/width, 911/height center
    splot data index 33 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 34 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 35 using 1:2:3 with pm3d, \
        data index 36 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 37 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 38 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b'
    unset label; unset colorbox

    unset logscale z; set zrange [0.0047349550863:0.035249591583]; set format z '%.8g'
    set ztics 0.01
    unset logscale cb; set cbrange [0.0047349550863:0.035249591583]; set format cb '%.8g'
    set cbtics 0.01
    set zlabel "safety" rotate parallel offset -1, 0
    set view 62, 232
    set margins at screen 490/width, at screen 680/width, at screen 728/height, at screen 863/height
    set label "Lidar detection = 0.6, Expected energy = 18.5" at screen 585/width, 911/height center
    splot data index 39 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 40 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 41 using 1:2:3 with pm3d, \
        data index 42 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 43 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 44 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 45 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 860/width, at screen 1050/width, at screen 728/height, at screen 863/height
    set label "Lidar detection = 0.6, Expected energy = 22" at screen 955/width, 911/height center
    splot data index 46 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 47 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 48 using 1:2:3 with pm3d, \
        data index 49 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 50 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 51 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 52 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 1230/width, at screen 1420/width, at screen 728/height, at screen 863/height
    set label "Lidar detection = 0.8, Expected energy = 18.5" at screen 1325/width, 911/height center
    splot data index 53 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 54 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 55 using 1:2:3 with pm3d, \
        data index 56 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 57 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 58 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 1600/width, at screen 1790/width, at screen 728/height, at screen 863/height
    set label "Lidar detection = 0.8, Expected energy = 22" at screen 1695/width, 911/height center
    splot data index 59 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 60 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 61 using 1:2:3 with pm3d, \
        data index 62 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 63 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 64 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 120/width, at screen 310/width, at screen 439/height, at screen 574/height
    set label "Lidar detection = 0.99, Expected energy = 18.5" at screen 215/width, 622/height center
    splot data index 65 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 66 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 67 using 1:2:3 with pm3d, \
        data index 68 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 69 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 70 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 71 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 490/width, at screen 680/width, at screen 439/height, at screen 574/height
    set label "Lidar detection = 0.99, Expected energy = 22" at screen 585/width, 622/height center
    splot data index 72 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 73 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 74 using 1:2:3 with pm3d, \
        data index 75 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 76 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 77 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b'
    unset label; unset colorbox

    unset logscale z; set zrange [13.526293587:27.806922532]; set format z '%.8g'
    set ztics 2.5
    unset logscale cb; set cbrange [13.526293587:27.806922532]; set format cb '%.8g'
    set cbtics 2.5
    set zlabel "thrift" rotate parallel offset -1, 0
    set view 62, 322
    set margins at screen 860/width, at screen 1050/width, at screen 439/height, at screen 574/height
    set label "Lidar detection = 0.6, Expected energy = 18.5" at screen 955/width, 622/height center
    splot data index 78 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 79 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 80 using 1:2:3 with pm3d, \
        data index 81 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 82 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 83 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 84 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 1230/width, at screen 1420/width, at screen 439/height, at screen 574/height
    set label "Lidar detection = 0.6, Expected energy = 22" at screen 1325/width, 622/height center
    splot data index 85 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 86 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 87 using 1:2:3 with pm3d, \
        data index 88 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 89 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 90 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 91 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 1600/width, at screen 1790/width, at screen 439/height, at screen 574/height
    set label "Lidar detection = 0.8, Expected energy = 18.5" at screen 1695/width, 622/height center
    splot data index 92 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 93 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 94 using 1:2:3 with pm3d, \
        data index 95 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 96 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 97 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 120/width, at screen 310/width, at screen 150/height, at screen 285/height
    set label "Lidar detection = 0.8, Expected energy = 22" at screen 215/width, 333/height center
    splot data index 98 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 99 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 100 using 1:2:3 with pm3d, \
        data index 101 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 102 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 103 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 490/width, at screen 680/width, at screen 150/height, at screen 285/height
    set label "Lidar detection = 0.99, Expected energy = 18.5" at screen 585/width, 333/height center
    splot data index 104 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 105 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 106 using 1:2:3 with pm3d, \
        data index 107 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 108 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 109 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 110 using 1:2:3 with points pt 7 ps 1.1 lc rgb '#b2182b'
    unset label; unset colorbox

    set margins at screen 860/width, at screen 1050/width, at screen 150/height, at screen 285/height
    set label "Lidar detection = 0.99, Expected energy = 22" at screen 955/width, 333/height center
    splot data index 111 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 112 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 113 using 1:2:3 with pm3d, \
        data index 114 using 1:2:3:4:5:6 with vectors nohead lw 2.2 lc rgb 'black', \
        data index 115 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b', \
        data index 116 using 1:2:3 with lines dt (12,8) lw 1.4 lc rgb '#b2182b'
    unset label; unset colorbox

    unset border; unset tics; unset grid; unset object; unset logscale
    unset xlabel; unset ylabel
    set margins at screen 0/width, at screen 1850/width, at screen 0/height, at screen 58/height
    set key inside center center horizontal Left reverse samplen 2
    plot [0:1][0:1] NaN notitle, \
        keyentry with lines dt (12,8) lw 1.4 lc rgb '#b2182b' title 'threshold', \
        keyentry with vectors nohead lw 2.2 lc rgb 'black' title 'value = threshold', \
        keyentry with points pt 7 ps 1.1 lc rgb '#b2182b' title 'frontier'
    unset multiplot
    unset output
}
