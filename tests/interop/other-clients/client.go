// Google's Go client under remote control. remote-client.js describes the commands and reports.
package main

import (
	"bufio"
	"context"
	"log"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"cloud.google.com/go/pubsub"
	apiv1 "cloud.google.com/go/pubsub/apiv1"
	"google.golang.org/api/option"
	pb "google.golang.org/genproto/googleapis/pubsub/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
)

var report = log.New(os.Stdout, "", 0).Println

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// The deliveries that wait for a command.
type deliveries struct {
	count    atomic.Int64
	messages sync.Map
}

func (d *deliveries) add(_ context.Context, message *pubsub.Message) {
	handle := strconv.FormatInt(d.count.Add(1), 10)
	d.messages.Store(handle, message)
	attempt := 0
	if message.DeliveryAttempt != nil {
		attempt = *message.DeliveryAttempt
	}
	report("message", handle, message.OrderingKey, string(message.Data), attempt)
}

func (d *deliveries) take(handle string) *pubsub.Message {
	message, _ := d.messages.LoadAndDelete(handle)
	return message.(*pubsub.Message)
}

func publish(ctx context.Context, topic *pubsub.Topic, key, text string) {
	result := topic.Publish(ctx, &pubsub.Message{OrderingKey: key, Data: []byte(text)})
	go func() {
		_, err := result.Get(ctx)
		report("published", text, status.Code(err))
	}()
}

// This version's Message.Ack has no result, so only the generated client can show a refusal.
func ackByID(ctx context.Context, subscription, id string) {
	connection, err := grpc.Dial(os.Getenv("PUBSUB_EMULATOR_HOST"), grpc.WithInsecure())
	check(err)
	client, err := apiv1.NewSubscriberClient(ctx, option.WithGRPCConn(connection))
	check(err)
	defer client.Close()

	request := &pb.AcknowledgeRequest{Subscription: subscription, AckIds: []string{id}}
	result := status.Convert(client.Acknowledge(ctx, request))
	outcome := result.Code().String()
	for _, detail := range result.Details() {
		outcome += "/" + detail.(*errdetails.ErrorInfo).Metadata[id]
	}
	report("settled", id, outcome)
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: client PROJECT TOPIC SUBSCRIPTION")
	}
	ctx, stop := context.WithCancel(context.Background())
	client, err := pubsub.NewClient(ctx, os.Args[1])
	check(err)
	topic := client.Topic(os.Args[2])
	topic.EnableMessageOrdering = true
	subscription := client.Subscription(os.Args[3])

	var waiting deliveries
	ended := make(chan struct{})
	go func() {
		check(subscription.Receive(ctx, waiting.add))
		close(ended)
	}()

	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		switch words := strings.Fields(input.Text()); words[0] {
		case "publish":
			publish(ctx, topic, words[1], words[2])
		case "ack":
			waiting.take(words[1]).Ack()
			report("settled", words[1], "OK")
		case "nack":
			waiting.take(words[1]).Nack()
			report("settled", words[1], "OK")
		case "ack-id":
			ackByID(ctx, subscription.String(), words[1])
		default:
			log.Fatal("unknown command ", words[0])
		}
	}
	stop()
	<-ended
}
