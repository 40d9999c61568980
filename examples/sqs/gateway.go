// Package sqs adapts Amazon SQS and SNS, through the AWS SDK.
package sqs

import (
	"context"
	"errors"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/confrun/confrun/examples/messaging"
)

type gateway struct {
	queues   *sqs.Client
	topics   *sns.Client
	declared sync.Map // each name's channel
}

// channel is an SNS topic, and the SQS queue that it feeds.
type channel struct{ topicARN, queueURL *string }

// Dial connects to an emulator's URL. It reads no AWS profile or variable, so it cannot reach an account.
func Dial(_ context.Context, endpoint string) (messaging.Gateway, error) {
	config := aws.Config{
		Region: "us-east-1", BaseEndpoint: &endpoint,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "dummy", SecretAccessKey: "dummy"}, nil
		}),
	}
	return &gateway{queues: sqs.NewFromConfig(config), topics: sns.NewFromConfig(config)}, nil
}

func (g *gateway) Declare(ctx context.Context, route messaging.Route) error {
	for _, name := range route.Topics() {
		if err := g.declare(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (g *gateway) declare(ctx context.Context, name string) error {
	topic, err := g.topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: &name})
	if err != nil {
		return err
	}
	queue, err := g.queues.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &name, Attributes: map[string]string{"VisibilityTimeout": "120"}})
	if err != nil {
		return err
	}
	described, err := g.queues.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: queue.QueueUrl, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameQueueArn},
	})
	if err != nil {
		return err
	}
	g.declared.Store(name, channel{topic.TopicArn, queue.QueueUrl})
	_, err = g.topics.Subscribe(ctx, &sns.SubscribeInput{
		TopicArn: topic.TopicArn, Protocol: new("sqs"), Endpoint: new(described.Attributes["QueueArn"]),
		Attributes: map[string]string{"RawMessageDelivery": "true"},
	})
	return err
}

func (g *gateway) channel(name string) (channel, error) {
	if found, declared := g.declared.Load(name); declared {
		return found.(channel), nil
	}
	return channel{}, errors.New("the topic " + name + " was never declared")
}

func (g *gateway) Publish(ctx context.Context, topic string, m messaging.Message) error {
	to, err := g.channel(topic)
	if err == nil {
		_, err = g.topics.Publish(ctx, &sns.PublishInput{TopicArn: to.topicARN, Message: new(string(m.Encode()))})
	}
	return err
}

func (*gateway) Close() error { return nil }
