target_sources(taut_simulation PRIVATE canvas.cc draw.cc joint_sketch.cc)
