/** A request that the gateway could not serve. The message is written for the model, and says what to do. */
export class GatewayError extends Error {}

/** The name is of no tool or prompt that can be reached. */
export class UnknownNameError extends GatewayError {}

/** The user was asked whether a tool may run, and said no. */
export class DeclinedError extends GatewayError {}
