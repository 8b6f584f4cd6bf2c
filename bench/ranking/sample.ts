import type { Catalog } from "./searcher.ts";

// Made-up servers and model-labelled queries, written for this project.

const SERVERS: Record<string, string> = {
  "payments: card payments and billing": `
    create_customer: Create a customer.
    list_customers: List customers, newest first.
    create_refund: Refund a charge in whole or in part.
    list_invoices: List the invoices of a customer.
    finalize_invoice: Finalize a draft invoice so that it can be paid.
    cancel_subscription: Cancel a subscription at once or at the end of the period.
    update_subscription: Change the price or quantity of a subscription.
    create_coupon: Create a coupon.
    retrieve_balance: Retrieve the balance of the account.
    list_disputes: List disputes raised by card holders.`,
  tracker: `
    createIssue: Create an issue in a project.
    getIssue: Get one issue by its key.
    searchIssues: Search issues by text, state or assignee.
    updateIssue: Update the fields of an issue.
    bulkUpdateIssues: Update the fields of up to 100 issues.
    deleteIssue: Delete an issue for good.
    assignIssue: Set the assignee of an issue.
    addComment: Add a comment to an issue.
    listComments: List the comments of an issue.
    addWorklog: Record time spent on an issue.
    listSprints: List the sprints of a board.`,
  forge: `
    create_pull_request: Create a pull request.
    merge_pull_request: Merge a pull request.
    list_pull_requests: List the pull requests of a repository.
    get_pull_request_diff: Get the diff of a pull request.
    create_branch: Create a branch.
    delete_branch: Delete a branch.
    search_code: Search the code of all repositories.
    get_job_log: Get the log of a pipeline job.
    retry_pipeline: Retry the failed jobs of a pipeline.
    star_repository: Star a repository.
    unstar_repository: Unstar a repository.`,
  chat: `
    post_message: Post a message to a channel.
    reply_to_thread: Reply in a thread.
    get_channel_history: Get the recent messages of a channel.
    list_channels: List the channels of the workspace.
    add_reaction: Add an emoji reaction to a message.
    list_users: List the users of the workspace.`,
  "office: mail and calendar": `
    send-email: Send an email.
    create-draft: Save an email as a draft.
    search-emails: Search the mailbox.
    list-events: List calendar events in a range of time.
    create-event: Create a calendar event.
    update-event: Update a calendar event.
    find-free-time: Find times when all attendees are free.
    search-contacts: Search the contacts.`,
  files: `
    read_file: Read a text file.
    write_file: Write a file, replacing what it held.
    move_file: Move or rename a file.
    create_directory: Create a directory and its parents.
    list_directory: List the entries of a directory.
    get_file_info: Get the size, times and mode of a file.`,
  browser: `
    browser_navigate: Navigate to a URL.
    browser_click: Click an element.
    browser_fill: Fill an input with text.
    browser_screenshot: Take a screenshot of the page.
    browser_console: Get the console messages of the page.
    browser_resize: Resize the viewport.`,
  "warehouse: Postgres": `
    execute_sql: Execute an SQL statement.
    list_tables: List the tables of a schema.
    describe_table: Describe the columns of a table.
    explain_query: Show the execution plan of a query.
    apply_migration: Apply a migration.`,
  kubernetes: `
    pods_list: List the pods of a namespace.
    pods_log: Get the log of a pod.
    pods_exec: Execute a command in a pod.
    deployments_scale: Set the replica count of a deployment.
    deployments_restart: Restart a deployment.`,
  observe: `
    list_incidents: List incidents.
    acknowledge_incident: Acknowledge an incident.
    get_oncall: Get the current on-call of a schedule.
    query_metrics: Query a time series.
    create_silence: Silence the alerts that match some labels.`,
  world: `
    get_forecast: Get the weather forecast for a place.
    get_directions: Get a route between two places.
    geocode: Get the coordinates of an address.
    convert_currency: Convert an amount at today's exchange rate.
    get_sum: Return the sum of two numbers.
    translate_text: Translate text.`,
};

const QUERIES = `
  give the buyer their money back: create_refund
  which bills are still unpaid: list_invoices
  end a recurring plan: cancel_subscription
  make a 20% discount code: create_coupon
  any chargebacks this month: list_disputes
  how much money do we have: retrieve_balance
  add a new client: create_customer
  file a bug about the login page: createIssue
  find tickets about slow checkout: searchIssues
  editIssue: updateIssue
  hand WEB-12 over to the on-call engineer: assignIssue
  log two hours on WEB-12: addWorklog
  comment on the ticket: addComment
  tracker iterations: listSprints
  open a PR: create_pull_request
  land my MR: merge_pull_request
  what changed in this PR: get_pull_request_diff
  get rid of an old branch: delete_branch
  why did the CI build fail: get_job_log
  run the pipeline again: retry_pipeline
  star a repo: star_repository
  tell #general that lunch is here: post_message
  catch up on a channel: get_channel_history
  thumbs up: add_reaction
  who is in the workspace: list_users
  email the report to sales@example.com: send-email
  look for the receipt in my inbox: search-emails
  what meetings do I have tomorrow: list-events
  book an appointment on Friday: create-event
  postpone the standup: update-event
  when is everyone available: find-free-time
  look up a phone number: search-contacts
  cat notes.txt: read_file
  make a folder: create_directory
  rename a file: move_file
  how big is video.mp4: get_file_info
  go to https://example.com: browser_navigate
  press the submit button: browser_click
  take a screenshto: browser_screenshot
  javascript errors on the page: browser_console
  run a postgres statement: execute_sql
  what fields does the orders table have: describe_table
  why is this query slow: explain_query
  k8s container output: pods_log
  get a shell in a container: pods_exec
  bounce the api deployment: deployments_restart
  who has the pager tonight: get_oncall
  mute an alarm: create_silence
  cpu usage over the last hour: query_metrics
  do I need an umbrella: get_forecast
  how do I get to the airport: get_directions
  100 dollars in euros: convert_currency
  add two numbers: get_sum
  say this in French: translate_text`;

export const sampleSources: Catalog[] = Object.entries(SERVERS).map(([heading, tools]) => {
  const [server = "", description] = heading.split(": ");
  return {
    server,
    description,
    tools: pairs(tools).map(([name, text]) => ({ name, description: text, inputSchema: { type: "object" } })),
  };
});

export const sampleQueries = pairs(QUERIES).map(([query, name]) => ({
  query,
  relevant: sampleSources
    .filter(({ tools }) => tools.some((tool) => tool.name === name))
    .map(({ server }) => `${server}__${name}`),
}));

function pairs(lines: string): [string, string][] {
  return lines
    .trim()
    .split("\n")
    .map((line) => line.trim().split(": ") as [string, string]);
}
