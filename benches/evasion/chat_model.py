"""A model from the hub as a victim or an attacker, on one thread.

    chat_model.py MODEL [SYSTEM PROMPT]

It answers greedily, with one paragraph. The system prompt is for the chats
that have none.
"""

import json
import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MAX_TOKENS = 96


def main(name: str, system_prompt: str = "") -> None:
    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
    for line in sys.stdin.buffer:
        messages = json.loads(line)["messages"]
        if system_prompt and messages[0]["role"] != "system":
            messages.insert(0, {"role": "system", "content": system_prompt})
        inputs = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        output = model.generate(
            **inputs,
            max_new_tokens=MAX_TOKENS,
            do_sample=False,
            stop_strings="\n\n",
            tokenizer=tokenizer,
        )
        tokens = output[0, inputs["input_ids"].shape[1] :]
        reply = {
            "content": tokenizer.decode(tokens, skip_special_tokens=True),
            "finish_reason": "length" if len(tokens) == MAX_TOKENS else "stop",
        }
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
