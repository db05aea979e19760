package main

import (
	"google.golang.org/protobuf/proto"

	tautv1 "taut/v1"
)

const tickRate = 60

// Each body has the id of its shape.
const (
	floorID = iota + 1
	playerID
	crateID
	finishID
)

func box(id uint32, x, y, z float64) *tautv1.Shape {
	halfExtents := &tautv1.Vec3{X: x, Y: y, Z: z}
	return &tautv1.Shape{Id: id, Kind: &tautv1.Shape_Box{Box: &tautv1.Box{HalfExtents: halfExtents}}}
}

// lane runs along X. A crate stands in the way at 8 m, and the finish line is a sensor at 12 m.
func lane() *tautv1.Scene {
	capsule := &tautv1.Shape_Capsule{Capsule: &tautv1.Capsule{Radius: 0.3, HalfHeight: 0.6}}
	static := tautv1.Motion_MOTION_STATIC
	return &tautv1.Scene{
		Settings: &tautv1.WorldSettings{TickRate: proto.Float64(tickRate)},
		Shapes: []*tautv1.Shape{
			box(floorID, 50, 1, 50),
			{Id: playerID, Kind: capsule},
			box(crateID, 0.5, 0.5, 0.5),
			box(finishID, 0.1, 2, 1),
		},
		Bodies: []*tautv1.Body{
			{Id: floorID, Shape: floorID, Position: &tautv1.Vec3{Y: -1}, Motion: static},
			{Id: playerID, Shape: playerID, Position: &tautv1.Vec3{Y: 0.9}, Mass: proto.Float64(80),
				Character: &tautv1.CharacterProperties{}},
			{Id: crateID, Shape: crateID, Position: &tautv1.Vec3{X: 8, Y: 0.5}, Mass: proto.Float64(20)},
			{Id: finishID, Shape: finishID, Position: &tautv1.Vec3{X: 12, Y: 2}, Motion: static,
				Presence: tautv1.Presence_PRESENCE_SENSOR},
		},
	}
}
