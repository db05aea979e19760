package main

import (
	"bufio"
	"context"
	"math"
	"os/exec"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	tautv1 "taut/v1"
)

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

// startServer runs the tautd on PATH. It ends when its standard input closes.
func startServer(t *testing.T) tautv1.WorldServiceClient {
	server := exec.Command("tautd", "--private")
	lifeline, output := must(server.StdinPipe()), must(server.StdoutPipe())
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	greeting := must(bufio.NewReader(output).ReadString('\n'))
	address := strings.TrimSpace(strings.TrimPrefix(greeting, "listening on "))
	connection := must(grpc.Dial(address, grpc.WithInsecure()))
	t.Cleanup(func() {
		connection.Close()
		lifeline.Close()
		if err := server.Wait(); err != nil {
			t.Error(err)
		}
	})
	return tautv1.NewWorldServiceClient(connection)
}

func TestTheMatchFollowsTheClosedFormsAndRepeats(t *testing.T) {
	service := startServer(t)
	first := must(play(context.Background(), service, "lane", func() {}))

	// The player's front meets the sensor after 11.6 m, having taken a moment to get up to speed.
	if late := float64(first.tick) - 11.6/walkSpeed*tickRate; late < 0 || late > 10 {
		t.Errorf("finished at tick %d", first.tick)
	}
	// The crate slides v^2 / (2 mu g).
	speed := shotImpulse / 20.0
	if slide := speed * speed / (2 * 0.6 * 9.81); math.Abs(first.crate[2]-slide) > 0.05 {
		t.Errorf("the crate slid %f m, not %f", first.crate[2], slide)
	}
	if second := must(play(context.Background(), service, "lane", func() {})); second != first {
		t.Errorf("the second match gave %v, and the first %v", second, first)
	}
}

func TestARefusalComesBack(t *testing.T) {
	_, err := play(context.Background(), startServer(t), "no/name", func() {})
	if status.Code(err) != codes.InvalidArgument {
		t.Errorf("got %v", err)
	}
}
