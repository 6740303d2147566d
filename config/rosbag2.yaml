# How rosbag2 writes a recording. It keeps a chunk in memory until it is full, and `kill -9` loses
# that chunk. Even a rig with no camera fills one of this many bytes in about two seconds.
chunkSize: 12000
noChunkCRC: false
