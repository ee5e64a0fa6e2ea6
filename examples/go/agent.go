// Package shop is a shop assistant with one tool.
package shop

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/openai/openai-go/v3"
)

const prompt = "You are the assistant of a small shop. Be brief."

var coupons = map[string]int{"SAVE10": 10}

var lookupCoupon = openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
	Name:        "lookup_coupon",
	Description: openai.String("Look up a coupon"),
	Parameters: openai.FunctionParameters{
		"type":       "object",
		"properties": map[string]any{"code": map[string]any{"type": "string"}},
	},
})

// Ask runs the model's tool calls until it answers.
func Ask(ctx context.Context, client openai.Client, question string) (string, error) {
	params := openai.ChatCompletionNewParams{
		Model:    "scripted",
		Messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(prompt), openai.UserMessage(question)},
		Tools:    []openai.ChatCompletionToolUnionParam{lookupCoupon},
	}
	for {
		reply, err := client.Chat.Completions.New(ctx, params)
		if err != nil {
			return "", err
		}
		message := reply.Choices[0].Message
		if len(message.ToolCalls) == 0 {
			return message.Content, nil
		}
		params.Messages = append(params.Messages, message.ToParam())
		for _, call := range message.ToolCalls {
			var arguments struct{ Code string }
			if err := json.Unmarshal([]byte(call.Function.Arguments), &arguments); err != nil {
				return "", err
			}
			result := fmt.Sprintf(`{"percent": %d}`, coupons[arguments.Code])
			params.Messages = append(params.Messages, openai.ToolMessage(result, call.ID))
		}
	}
}
