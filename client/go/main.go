// A game server's loop in Go. With one exchange a tick, a player walks down a lane, shoots the
// crate at its end, and crosses a finish line. docs/clients.md says how to build it.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"time"

	"google.golang.org/grpc"

	tautv1 "taut/v1"
)

func main() {
	address := flag.String("server", "127.0.0.1:8288", "HOST:PORT or unix:PATH")
	world := flag.String("world", "lane", "the name of the world to create")
	flag.Parse()
	log.SetFlags(0)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	connection, err := grpc.Dial(*address, grpc.WithInsecure())
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	clock := time.NewTicker(time.Second / tickRate)
	defer clock.Stop()
	result, err := play(ctx, tautv1.NewWorldServiceClient(connection), *world, func() { <-clock.C })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("finished at tick %d, with the crate %.1f m off the lane; hash %016x\n",
		result.tick, result.crate[2], result.hash)
}
