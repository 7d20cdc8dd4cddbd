/** Each state's tone, and the key of its hours in the API. */
export const STATES = [
  { name: "working", tone: "optimizer", key: "working_hours" },
  { name: "starved", tone: "data", key: "starved_hours" },
  { name: "held but idle", tone: "communication", key: "held_idle_hours", idle: true },
  { name: "likely hung", tone: "checkpoint", key: "hung_hours", idle: true },
  { name: "free", tone: "forward", key: "free_hours", idle: true },
  { name: "unknown", tone: "unknown", key: "unknown_hours" },
];
