package main

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc/metadata"

	tautv1 "taut/v1"
)

const (
	walkSpeed    = 4   // m/s
	gunRange     = 5   // m
	shotImpulse  = 100 // N s
	mostTicks    = 10 * tickRate
	leaseSeconds = 10 // so that the world goes if this program dies
)

type outcome struct {
	tick, hash uint64
	crate      [3]float64
}

// game is the loop's own copy of what it needs from the world.
type game struct {
	positions map[uint32][3]float64
	inSight   bool // the last ray hit the crate
	hasShot   bool
	finished  bool
}

// request holds the player's input for one tick, and asks what is ahead.
func (g *game) request(world string) *tautv1.StepRequest {
	walk := &tautv1.CharacterInput{Id: playerID, Velocity: &tautv1.Vec3{X: walkSpeed}}
	commands := []*tautv1.Command{{Kind: &tautv1.Command_SetCharacterInput{SetCharacterInput: walk}}}
	if g.inSight && !g.hasShot {
		g.hasShot = true
		shot := &tautv1.ApplyImpulse{Id: crateID, Impulse: &tautv1.Vec3{Z: shotImpulse}}
		commands = append(commands, &tautv1.Command{Kind: &tautv1.Command_ApplyImpulse{ApplyImpulse: shot}})
	}
	player := g.positions[playerID]
	ray := &tautv1.RayQuery{
		Origin:      &tautv1.Vec3{X: player[0], Y: 0.5, Z: player[2]},
		Direction:   &tautv1.Vec3{X: 1},
		MaxDistance: gunRange,
	}
	return &tautv1.StepRequest{
		World:   world,
		Batches: []*tautv1.Batch{{Commands: commands}},
		Advance: &tautv1.StepRequest_Ticks{Ticks: 1},
		Queries: []*tautv1.Query{{
			Kind:   &tautv1.Query_Ray{Ray: ray},
			Filter: &tautv1.QueryFilter{Ignore: []uint32{playerID}},
		}},
	}
}

// hear takes in a reply. A batch or a query that failed has its own error there.
func (g *game) hear(reply *tautv1.StepResponse) error {
	answer := reply.Answers[0]
	for _, refusal := range []*tautv1.Error{reply.Results[0].Error, answer.Error} {
		if refusal != nil {
			return errors.New(refusal.Message)
		}
	}
	g.inSight = len(answer.Hits) > 0 && answer.Hits[0].Body == crateID
	moved := reply.GetChanges().GetBodies()
	for i, id := range moved.GetIds() {
		g.positions[id] = *(*[3]float64)(moved.Positions[3*i:])
	}
	for _, event := range reply.GetChanges().GetEvents() {
		if event.Kind == tautv1.EventKind_EVENT_KIND_SENSOR_ENTERED && event.OtherId == playerID {
			g.finished = true
		}
	}
	return nil
}

func exchange(stream tautv1.WorldService_StepStreamClient, request *tautv1.StepRequest) (*tautv1.StepResponse, error) {
	// After io.EOF it is Recv that gives the reason.
	if err := stream.Send(&tautv1.StepStreamRequest{Step: request}); err != nil && err != io.EOF {
		return nil, err
	}
	reply, err := stream.Recv()
	return reply.GetStep(), err
}

// play runs one match in a world of its own, and calls waitForTick before each tick.
func play(ctx context.Context, service tautv1.WorldServiceClient, world string, waitForTick func()) (outcome, error) {
	// A proxy in front of a pool routes by this header.
	route := metadata.Pairs("taut-world", world)
	ctx, cancel := context.WithCancel(metadata.NewOutgoingContext(ctx, route))
	defer cancel()
	create := &tautv1.CreateWorldRequest{World: world, Scene: lane(), LeaseSeconds: leaseSeconds}
	if _, err := service.CreateWorld(ctx, create); err != nil {
		return outcome{}, err
	}
	defer func() {
		last, done := context.WithTimeout(metadata.NewOutgoingContext(context.Background(), route), time.Second)
		defer done()
		_, _ = service.DeleteWorld(last, &tautv1.DeleteWorldRequest{World: world}) // or the lease does it
	}()

	stream, err := service.StepStream(ctx)
	if err != nil {
		return outcome{}, err
	}
	match := game{positions: map[uint32][3]float64{}}
	for tick := 0; tick < mostTicks; tick++ {
		waitForTick()
		reply, err := exchange(stream, match.request(world))
		if err == nil {
			err = match.hear(reply)
		}
		if err != nil {
			return outcome{}, err
		}
		if match.finished {
			return outcome{reply.Version.Tick, reply.Version.Hash, match.positions[crateID]}, nil
		}
	}
	return outcome{}, errors.New("the player never finished")
}
