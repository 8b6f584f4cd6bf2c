// How people name software actions and things. Data only; docs/search.md says how to extend it.
// Write lower case, one form of each word (stems are compared), and spaces in place of hyphens.

/** Each line holds spellings of one thing: abbreviations, compounds, British and American forms. */
export const SPELLINGS = `
pull request, pr, prs, pullrequest
merge request, mr, mrs
repository, repo
organization, organisation, org
directory, dir
database, db, dbs
kubernetes, k8s, kube
namespace, ns
configuration, config, cfg, conf
environment, env
variable, var
information, info
document, doc
documentation, docs
application, app
message, msg
direct message, dm, dms, private message
email, e mail, mail
identifier, id, ids
parameter, param
argument, arg
authentication, auth, authn
authorization, authorisation, authorize, authorise, authz
administrator, admin
specification, spec
statistics, stats
image, img
picture, pic
virtual machine, vm, vms
virtual private server, vps
virtual network, vnet, vpc
continuous integration, ci, cicd
javascript, js
typescript, ts
python, py
markdown, md
text, txt
yaml, yml
jpeg, jpg
postgres, postgresql, pg, psql
mongodb, mongo
elasticsearch, elastic search, elastic
github, gh
azure devops, ado, azdo, vsts
microsoft, ms, msft
microsoft 365, ms365, m365, office 365, o365
google cloud, gcp, gcloud
amazon web services, aws
google drive, gdrive
google calendar, gcal
google sheets, gsheet
powerpoint, ppt, pptx
excel, xlsx, xls
word document, docx
terraform, tf
dependency, dep, deps
package, pkg
library, lib
function, func, fn
command, cmd
execute, exec
evaluate, eval
initialize, initialise, init
synchronize, synchronise, sync
delete, del
remove, rm
list, ls
move, mv
copy, cp
reference, ref
production, prod
development, dev
performance, perf
accessibility, a11y
internationalization, i18n
localization, localisation, l10n
certificate, cert
credential, cred
password, passwd, pwd
personal access token, pat
two factor, 2fa, mfa, multi factor
single sign on, sso
role based access control, rbac
access control list, acl
vulnerability, vuln
regular expression, regex, regexp
transaction, tx, txn
address, addr
number, num
average, avg
minimum, min
maximum, max
calculate, calc
mathematics, math, maths
square root, sqrt
standard deviation, stddev, stdev
latitude, lat
longitude, lon, lng
point of interest, poi
time zone, timezone, tz
out of office, ooo, oof
paid time off, pto
appointment, appt
notification, notif
description, desc
attribute, attr
property, prop
column, col
service, svc
persistent volume claim, pvc
custom resource definition, crd
config map, configmap
cron job, cronjob
work item, workitem
to do list, todo, todos
web page, webpage
web site, website
web hook, webhook
file system, filesystem, fs
file name, filename
user name, username
host name, hostname
name server, nameserver
data set, dataset
data source, datasource
key vault, keyvault
work flow, workflow
time sheet, timesheet
work log, worklog
change log, changelog
screen shot, screenshot, screen capture, screen grab, screencap
drop down, dropdown
check box, checkbox
pop up, popup
flow chart, flowchart
mind map, mindmap
word cloud, wordcloud, tag cloud
log in, login, sign in, signin, log on
log out, logout, sign out, signout
sign up, signup
set up, setup
back up, backup
roll back, rollback
roll out, rollout
check out, checkout
look up, lookup
clean up, cleanup
shut down, shutdown
re run, rerun
on call, oncall
who am i, whoami
knowledge base, kb
frequently asked questions, faq
customer relationship management, crm
search engine optimization, seo
service level objective, slo
service level agreement, sla
key performance indicator, kpi
purchase order, po
cryptocurrency, crypto
bitcoin, btc
ethereum, eth
foreign exchange, forex, fx
artificial intelligence, ai
machine learning, ml
large language model, llm
text to speech, tts
speech to text, stt, asr
optical character recognition, ocr
user interface, ui
operating system, os
youtube, yt
wordpress, wp
hacker news, hackernews, hn
curriculum vitae, cv
color, colour
favorite, favourite, fav
analyze, analyse, analysis
summarize, summarise, summary
organize, organise
optimize, optimise
visualize, visualise
customize, customise
recognize, recognise
catalog, catalogue
dialog, dialogue
license, licence
center, centre
behavior, behaviour
artifact, artefact
check, cheque
index, indices
schema, schemata
google docs, gdoc
search, searcher
find, finder
get, getter
read, reader
merge, merger
split, splitter
edit, editor
check, checker
extract, extractor
parse, parser
scrape, scraper
share, shareable, sharable
`;

/**
 * Words before `<` can stand for each other. Words after it only point at those before:
 * someone who says "umbrella" may want the weather, but not the other way round.
 * A word with several senses goes on several lines.
 */
export const MEANINGS = `
# Reading and finding
get, read, fetch, retrieve, view, show < see, display, look at, open, load, obtain, pull up, bring up, grab, check, inspect, print, cat, access, tell, give, peek, say
list, enumerate < show, see, view, display, browse, all, every, which, what are, available, overview, inventory, exist
get, list < retrieve, fetch
search, find, query, lookup < look for, locate, seek, hunt, discover, filter, grep, where is, mention, match, containing, track down, dig up, look through, anything about, named, called, scan
detail, information, describe, metadata, inspect < about, property, overview, specifics, attribute, profile, how big
count < how many, number of, total, tally, quantity, amount
status, state, health < progress, healthy, alive, up and running, going on, condition, passing, failing, finished, stuck, green, working, uptime, outage, is down, ready
history, log, activity, timeline, audit, changelog < past, previous, earlier, happened, trail, who changed, what changed, over time
recent, latest, newest < last, new, lately, today, yesterday, current, fresh
compare, diff, difference < comparison, versus, vs, changed, changes, delta, contrast, side by side
summary, overview, digest, abstract < recap, tldr, gist, brief, condense, sum up, key points, rundown, catch up
analyze, insight, assess, evaluate, examine < investigate, study, breakdown, understand, review
explain, explanation < why, meaning, clarify, understand, walk through
validate, verify, check, lint, test < valid, confirm, ensure, make sure, correct, well formed, sanity
diagnose, troubleshoot, debug, diagnostic < wrong, broken, not working, root cause, investigate, problem, fix
recommend, suggest, advice, recommendation < advise, tip, idea, best, should i, propose, guidance
help, guide, documentation, manual, reference, tutorial < how to, how do i, instructions, usage, example, readme, handbook, learn
best practice, guideline, guidance < convention, recommended way
watch, subscribe, follow, monitor, track < keep an eye, keep track, notify me, observe, listen, stay updated
unwatch, unsubscribe, unfollow, mute < stop following, stop watching, ignore, silence, opt out, stop getting
wait, sleep, pause, delay < until, poll, hold on
list, get < what s in, what is in, who is in, contents of, are there, do i have, do we have
search < older than, newer than, greater than, more than, less than, related to
get, detail, by id < look up
alternative, similar, related < instead of, in place of, replacement, substitute, comparable, competitor
monitor, watch, alert, subscribe < tell me when, let me know when, notify me, alert me, whenever, keep tabs
duplicate < dupe, already reported, same issue
preview, dry run < without applying, what would happen, simulate
remaining, quota, usage, credit < is left, are left, have left, used up, consumed
get, list, describe < find out

# Making and changing
create, add, new, make < set up, start, open, file, raise, register, generate, build, provision, spin up, establish, begin, initialize, put together, insert, log, write, draft, compose, submit, jot, another, fresh
generate, produce, render, build, create < draw, make, design, compose, craft, synthesize, come up with
add, insert, append < put, attach, include, push, prepend, stick, place, tack, drop in, leave
update, edit, modify, change, set, patch < alter, adjust, amend, revise, tweak, fix, correct, rewrite, reword, replace, switch, bump, mark, rename, configure, increase, decrease, raise, lower, extend, reschedule, reassign
write, save, store, put < persist, record, keep, overwrite, dump, jot down, write down, note down
upsert < insert or update, create or update
replace, substitute, swap < find and replace, overwrite, sed
rename, move < new name, change the name, retitle, call it
move, transfer, relocate, migrate < shift, put in, drag, reparent, hand over, file away
copy, duplicate, clone, replicate < fork, mirror, same as, replica
delete, remove, destroy, drop, erase, purge < get rid of, trash, wipe, discard, clear, throw away, throw out, tear down, take down, take off, take out, eliminate, forget, clean up, nuke, scrap, bin, unlink, prune, no longer need, kick, decommission, uninstall
clear, reset, flush, empty, purge, truncate < wipe, start over, invalidate, factory, bust
archive < shelve, retire, put away, hide, mothball
restore, recover, undelete, unarchive < bring back, get back, put back, undo, reinstate, roll back, revive
undo, revert, rollback < go back, back out, reverse, previous version, take back
backup, snapshot, dump < restore point, safe copy, checkpoint
merge, combine, join, concatenate < land, squash, integrate, unify, consolidate, fold, stitch
split, divide, separate < break up, chunk, partition, cut
sort, order, rank, reorder < arrange, prioritize, rearrange, alphabetical
link, associate, connect, relate, attach < tie, bind, relation, hook up, depend on, blocked by, map
unlink, detach, disconnect, dissociate < unbind, untie
convert, transform, export < turn into, save as, change format, translate, transcode, conversion
export, download < save, dump, extract, pull down, local copy, offline
import, upload, ingest < load, bring in, attach, push, put
extract, parse, scrape < pull out, pick out, harvest, mine, grab
compress, zip, gzip, archive < tar, shrink, pack, bundle, smaller
decompress, unzip, extract < unpack, untar, inflate
encode, encrypt < base64, cipher, obfuscate
decode, decrypt < decipher
hash, checksum, digest < md5, sha256, sha1, fingerprint
format, style, formatting < prettify, beautify, bold, italic, font, indent, underline, tidy, highlight
sync, refresh, reload < up to date, resync, catch up, reconcile
bulk, batch, multiple, many < several, at once, mass, bunch, together
pin, star, favorite, bookmark < save for later, like, flag
tag, label, category < categorize, classify, mark, flag, topic, triage
template, boilerplate, blueprint, preset < scaffold, starter, skeleton
draft < unsent, unpublished, without sending, compose, prepare, work in progress, wip
restore, recover, trash < by accident, accidentally, by mistake, lost
edit, patch, replace < in place, one line, a line, part of, tweak
default, primary < main, preferred
rotate, regenerate, reset < reissue, new key, new secret, new password, compromised, forgot
renew, renewal, extend < prolong, expiring
export, convert < to pdf, as pdf, to csv, as csv
mark, read < seen, unread, dismiss

# Running and stopping
run, execute, trigger, invoke, launch, start < fire, perform, call, dispatch, begin, boot, spawn, initiate, power on, turn on, bring up
stop, terminate, kill, cancel, abort, halt < end, shutdown, quit, interrupt, power off, turn off, call off, force quit, exit
pause, suspend, hold < freeze, snooze, put on hold
resume, continue, unpause < carry on, pick up, unfreeze
restart, reboot < bounce, recycle, power cycle, relaunch, reload
retry, rerun < again, redo, repeat, replay, retrigger, resend
enable, activate < turn on, switch on, allow, toggle, unblock
disable, deactivate < turn off, switch off, toggle, block, suspend
close, resolve, complete, finish, done < wrap up, tick off, check off, fixed, shut, dismiss, settle, finalize
reopen < open again, unresolve
approve, accept, confirm < sign off, lgtm, okay, green light, agree, authorize, say yes
reject, decline, deny, dismiss < refuse, turn down, say no, veto
install, setup < add package, provision, set up
upgrade, update < bump, newer version, outdated
deploy, release, publish, rollout < ship, go live, push live, launch, promote, put online, host, make public
scale, resize, autoscale < replica, more instances, bigger, smaller, capacity, grow, shrink
schedule, cron, recurring, cronjob < periodic, every day, every night, every week, every hour, nightly, daily, weekly, hourly, later, timer, regularly, automatically
lock, protect, protection < freeze, restrict, secure, prevent, guard
connect, connection < attach, hook up, log in, session, connection string
configuration, setting, preference, option < configure, setup, parameter, customize
echo, ping < repeat back, say back, reachable, alive, connectivity
trigger, run, create < queue, enqueue
disable, cancel < stop, no longer, opt out

# People and access
user, member, person, people, account < who, someone, somebody, colleague, coworker, teammate, employee, staff, everyone, folks, collaborator, participant
me, myself, whoami, current user, authenticated user, viewer, my profile < logged in, signed in, my account, my identity, my username, my user, own account, own profile
profile < bio, avatar, job title, about a user
team, group < squad, crew, department, unit, distribution list
organization, workspace, tenant, company < enterprise, business, firm
assign, assignee, owner < delegate, hand to, hand over, give to, responsible, allocate, reassign, working on, my plate, in charge, take over
invite, invitation < onboard, add member, add someone, bring in, ask to join
permission, access, role, privilege, acl, rbac < rights, allowed, who can, entitlement, grant, authorization, iam, policy, scope
share, grant, permission < give access, let see, collaborator, public link, make available, sharing
revoke, unshare < take away, remove access, withdraw, invalidate
allow, permit, authorize < may i, permission
login, authentication, oauth < credential, sso, log into, sign into, session
token, key, credential, secret, password < api key, passphrase, pat
secret, vault, keyvault < sensitive, credential
ban, block, kick < blacklist, blocklist, denylist, timeout, moderate
contact < phone number, email address, people, vcard, reach
manager, direct report, org chart < boss, supervisor, report to, hierarchy, subordinate
presence, availability, status < online, away, busy, do not disturb
session, device < logged in, signed in
audit < who did, who deleted, compliance
share, permission < read access, view access, write access, can edit, can view, read only

# Code hosting
pull request, merge request < code review, change request, changeset, proposed change, patch, propose
repository, project < codebase, code base, source code, monorepo
branch, ref < trunk, head, main, master, feature branch
commit, revision, changeset < check in, sha, checkin, pushed
commit, log < git history, recent changes
blame, annotate < who wrote, who changed, last touched, last modified, author of, last edited
stage, add < staging area, index
checkout, switch < change branch
stash, shelve < set aside
fork < own copy, my copy
cherry pick < backport, port
rebase, update branch < behind, out of date
review, reviewer < feedback, approve, request changes, look over, lgtm, sign off, critique
release, version, tag < changelog, release notes, cut, semver
gist, snippet < paste, pastebin, code sample
pipeline, workflow, build, ci, action < github actions, automation, checks, jenkins, cd
job, run, task, execution < step, build
artifact, asset < build output, binary, bundle
runner, agent, worker < executor, build machine
code, source < implementation, function, class, method, program, script
symbol, definition, declaration < function, class, method, identifier, defined, variable
reference, usage < caller, call site, used, who calls
refactor, rename < restructure, extract method
diagnostic, error, warning, lint < type error, compile error, problem, squiggle
test, spec < unit test, test case, test suite, qa, assertion, coverage, flaky
package, dependency, library, module < npm, pypi, crate, gem, maven, nuget, framework, sdk, third party
vulnerability, security, advisory, cve < dependabot, exploit, insecure, threat, weakness, flaw, sast, codeql, vulnerable, malware, risk
secret scanning < leak, leaked, exposed
contributor, collaborator, author < committer, maintainer
webhook, hook, callback < event subscription, notify url
feature flag, flag, toggle < experiment, feature gate, kill switch, ab test
breakpoint, debugger < step over, step into, stack frame
file, content < readme, license, makefile, dockerfile, source file
code scanning < codeql, sast, static analysis
alert, finding, violation < detection
dependabot < vulnerable dependency, vulnerable package, outdated dependency
protect, protected branch, branch protection < force push, direct push
status, check < ci, passing, green, red, mergeable
conflict < clash, cannot merge
diff, file, change < touched, modified, what changed
request, reviewer < ask for review, ask
environment < staging, production
variable < secret, env

# Trackers and planning
issue, ticket, work item, bug, task < defect, story, user story, problem, card, feature request, case, bug report, incident, chore, backlog item, complaint
task, todo, reminder < action item, checklist, chore, errand, to do, remind
subtask, sub issue, child < sub task, subissue, nested, break down, parent
sprint, iteration, cycle < timebox, scrum
milestone, version < target date, deadline
epic, initiative, roadmap < theme, big picture, objective
goal, objective, okr < key result, target
board, kanban < swimlane, column, lane, scrum
backlog, queue < unplanned, pending, triage, waiting
transition, status, state < move to, done, workflow, stage, mark as, close, reopen, resolve
priority, severity < urgent, urgency, critical, important, blocker, escalate
estimate, story point, estimation < effort, sizing
due, deadline < overdue, late
worklog, time entry, time tracking, timesheet, time spent < log time, log hours, hours, spent, billable, timer, clock in, track time
comment, note, reply, remark < feedback, respond, annotate, chime in, discussion, leave a message, say
discussion, thread, conversation < forum, topic, replies, debate
watcher, subscriber, follower < watching, cc
vote, upvote < thumbs up, downvote, poll
field, property, attribute, column < custom field, metadata
attachment, file, upload < attached, attach, enclosure, enclosed
relation, relationship, link, dependency < blocks, blocker, related, duplicate of, connection, edge
transition < in review, to done, as done, column, reopen
my issue, assigned < assigned to me, my plate, my ticket, my task, my work
active, current < ongoing, in flight, underway, right now
project, board, space < workstream, portfolio
section, list, column < lane, bucket

# Chat, mail and social
send, post < tell, notify, message, ping, announce, write to, let know, shoot, drop a line, text, email, broadcast, inform, fire off, deliver, say, dm, ask, reach out
message, chat, post < dm, text, said, say, conversation, tell, talk, wrote, ping, announce, chatter, im
channel, room, conversation, chat, space < group chat, guild, chatroom
reply, respond, answer < write back, get back to, follow up, response, thread
forward < pass on, pass along, send on, relay, fwd
reaction, emoji, react < thumbs up, like, heart, emote, smiley, upvote
history, message < scrollback, catch up, backlog, transcript, said, discussed, talking about
email, message, gmail, outlook < inbox, mailbox, correspondence, letter, newsletter, sender, recipient, unread, subject line, imap, smtp, cc, bcc
inbox, mailbox, mail folder < unread, incoming
spam, junk < phishing, unwanted
filter, rule < automatically sort, auto label, automatically move
automatic reply, auto reply, out of office, vacation responder, mailbox setting < away message, autoresponder, on vacation, on holiday, on leave
notification, alert < notify, unread, ping, heads up, bell, mention, attention
sms, text message < texting, whatsapp, mms, twilio
call, phone < dial, ring, voice, voicemail, telephone
tweet, post, status < twitter, toot, retweet, social media, skeet
feed, timeline, stream < rss, wall, front page, subscription
trending, popular, top, hot < viral, most viewed, best selling, buzz, trend, ranking, leaderboard
campaign, newsletter, broadcast < mailing, blast, drip, marketing, outreach
subscriber, audience, segment, mailing list < recipient, cohort
send < email, mail, message
post message, send message < tell, announce, let know, notify, ping, dm, say
modify, label, move < archive, mark as read, mark as unread, flag, star

# Calendars and time
event, meeting, appointment, calendar event < call, invite, standup, stand up, one on one, session, lunch, interview, get together, meet, catch up, booking, huddle
calendar, agenda, schedule < diary, my day, my week, planned, upcoming, coming up, tomorrow, next week, this week, plans, itinerary, monday, tuesday, wednesday, thursday, friday, saturday, sunday, afternoon, morning
schedule, book, reserve, create event < arrange, set up, organize, plan, block, pencil in, put on
reschedule, update event < postpone, push back, bring forward, move meeting, defer
availability, free busy, freebusy, meeting time, free < slot, available, busy, open time, gap, conflict, good time, find a time, find time
attendee, participant, guest, invitee < attend, rsvp, who is coming
rsvp, respond, accept, decline, tentative < attend, going, maybe
time, date, datetime, timestamp, clock < now, today, what day, hour, epoch, utc, o clock
timezone < utc, gmt, local time, daylight saving, est, pst, cet
recording, transcript < minutes, captions, subtitles, what was said
online meeting, conference, video call < zoom, meet, webinar, teams call
holiday, leave, time off, vacation, pto < absence, sick, day off
list event, calendar view < agenda, my schedule, my day, my week, on my calendar, what meetings, upcoming

# Documents and knowledge
page, document, note, article, wiki < writeup, memo, entry, notebook, report, minutes, essay, paper, spec, runbook
wiki, knowledge base, documentation < confluence, handbook, intranet, help center, faq
content, text, body < contents, says, inside, wording
block, paragraph, section < heading, bullet, passage, chapter
heading, title, header < headline, subject, caption
spreadsheet, sheet, worksheet, workbook, excel < csv, tab, table, gsheet, grid
cell, range, value < row, column, formula
presentation, slide, deck, powerpoint < slideshow, keynote, pitch, talk
form, survey, questionnaire, poll < quiz, responses, submission
pdf, document < ebook, scan, printout
version, revision, history < older copy, earlier version, previous version
sign, signature, envelope < esign, docusign, contract, agreement, countersign
translate, translation < language, localization, spanish, french, german, chinese, japanese, english, korean, italian, portuguese, russian, arabic, hindi
proofread, grammar, spelling < typo, spell check, polish
rewrite, paraphrase, rephrase < reword, tone, humanize
dictionary, definition, define < meaning, word, synonym, vocabulary, pronunciation, thesaurus
memory, knowledge graph, remember < recall, memorize, fact, know about, keep in mind, forget, learned, note that, long term, for later
entity, node < concept, thing, vertex, person
observation, fact < detail, remember, note
think, reason, thought, thinking < step by step, brainstorm, reflect, ponder, deliberate, work through, work out, break down, plan, chain of thought, hypothesis, puzzle
paper, publication, article, research < arxiv, pubmed, scholar, study, journal, literature, academic, preprint, scientific, thesis, doi
citation, reference, bibliography < cite, bibtex, source
blog, post, article < cms, wordpress, story, entry
embedding, vector, semantic < by meaning, same meaning, similarity, similar, nearest neighbor, rag
database, data source, table, base < tracker, grid
documentation, library < api reference, code example, framework, sdk, syntax, how to use

# Files and the local machine
file, document < path, txt, attachment
folder, directory < subfolder, subdirectory, path, mkdir
create directory, create folder < mkdir
tree, hierarchy, structure < recursive, outline, nested, layout
drive, storage, disk, volume < onedrive, dropbox, sharepoint, cloud storage, filesystem, local
size, usage < how big, how large, space, bytes, largest, biggest, large, big, taking up, heavy, footprint, disk usage
trash, recycle bin, deleted < bin, wastebasket
command, shell, terminal, process, exec < bash, cli, command line, script, console, zsh, powershell, subprocess, ssh, repl
process, program, application < pid, running, daemon, task, hung, frozen, hogging
output, stdout, log, result < printed, stderr
environment variable, env < dotenv, envvar
clipboard < paste, copied, pasteboard
system, machine, host, computer, device < laptop, desktop, pc, hardware, os
cpu, memory, metric, resource usage < ram, load, utilization, processor, consumption
information, metadata, stat < last modified, file size, created, timestamp, permissions
search, grep < ripgrep, glob, pattern, regex, occurrence
write file, save < to disk, to a file

# Databases and data
database, datastore < sql, postgres, mysql, sqlite, mongodb, warehouse, data store, mariadb, redis
table, collection < dataset, relation, entity
row, record, document, entry, item < tuple, object, data
column, field < attribute, key
schema, structure, definition < shape, columns, fields, data model, ddl, layout, data type, look like
query, sql, select, find < statement, where clause, filter, rows, cypher, kql, graphql, jql
aggregate, aggregation, group by < rollup, pivot, sum, average, total, per, grouped, pipeline
shard, partition, replica < distributed, allocation, rebalance
lock, deadlock < blocking, contention
index < indexing, speed up, faster lookup, unique constraint
explain, query plan, execution plan < slow query, query performance, optimizer
migration, migrate < alter table, schema change, ddl
cache, redis < memcached, key value, ttl, cdn
expire, expiration, ttl, expiry < time to live, lapse, run out, valid until
queue, topic, stream < kafka, pubsub, message bus, broker, sqs, rabbitmq, consumer, producer
statistics, metric, analytics, report < numbers, figures, kpi, usage, insight, measure, traffic, performance, telemetry
insert, create < seed, populate
view, materialized view < saved query
extension, plugin, addon, integration < add on, connector, app
key, hash, set < key value, kv
advisor, recommendation, suggestion < tuning, optimize, improve

# Cloud, containers and networks
server, instance, virtual machine, vps, host, machine < box, droplet, ec2, compute, node
container, pod < docker, workload, sidecar
image, registry < docker image, dockerfile, ecr, acr
kubernetes, kubectl, cluster < pod, helm, aks, eks, gke, namespace, kubeconfig, ingress, statefulset, daemonset, configmap
deployment, rollout < workload, replica, release
apply, manifest < yaml, declarative
helm, chart < helm release
node, worker < node pool, machine
context, kubeconfig < switch cluster, current cluster
port forward, tunnel, proxy < expose, local port, localhost, forward port
bucket, blob, object storage, storage < s3, gcs, r2, object store
function, lambda, serverless, worker < edge function, cloud function, faas
infrastructure, terraform, stack < iac, cloudformation, bicep, pulumi, provision
region, location, zone, data center, datacenter < geography, availability zone
quota, limit < allowance, capacity, rate limit, cap, throttle, remaining
domain, dns < hostname, subdomain, nameserver, registrar, tld, whois, web address
dns, record, zone < cname, mx, a record, txt record, aaaa, point to, resolve
redirect, forwarding < forward, point to, alias
ssl, tls, certificate < https, x509, letsencrypt
firewall, security group, allowlist, whitelist < port, block traffic, ingress, inbound, outbound, ip access, waf, network rule, access list
network, subnet, vnet < vpn, cidr, peering, ip, routing
ssh key, public key < keypair, authorized key
hosting, website, site < web app, homepage, landing page, blog
available, availability < taken, free, vacant, in stock, unclaimed
kubectl, resource < pod, deployment, service, namespace, ingress, configmap, statefulset, daemonset
exec, execute < shell, inside, ssh, run command
scale < replica, scale up, scale down
node, drain, cordon < evict, maintenance
malware, scan < virus, infected, hacked
mailbox, email account < email address

# Monitoring and incidents
log, logging < output, stdout, stderr, tail, syslog, printed, console, crash, trace
error, exception, failure, crash < fail, broke, broken, bug, stack trace, stacktrace, traceback, panic, fault, went wrong, blew up, red
alert, alarm, monitor < threshold, page, firing, warning, notify when, trigger
incident, outage < downtime, postmortem, sev, disruption, emergency, is down
oncall, escalation, rotation, shift < pager, paged, on duty, responder
acknowledge, ack < take ownership, seen
silence, mute, snooze, suppress < quiet, maintenance window, downtime
metric, time series, timeseries < prometheus, promql, cpu, latency, throughput, gauge, counter, error rate, measurement
dashboard, panel < grafana, widget, board, tile
trace, span, tracing < apm, request flow, opentelemetry, profile
performance, latency, speed, profile < slow, fast, sluggish, bottleneck, lag, load time, response time, web vitals, lcp, takes so long, benchmark, optimize, lighthouse
heap, memory < leak, allocation, ram, garbage collection
issue, event < exception, crash, error
log, describe, event < crashloop, crashing, keeps restarting, oom

# Browsers and the web
browser, page, tab < chrome, firefox, chromium, safari, webpage, website, site, window, playwright, puppeteer, headless
navigate, goto, visit, open < go to, browse, load, head to, url, surf, take me
back, previous < go back, return
click, press, tap < hit, push, button, double click, select, tick
type, fill, input, enter < fill in, fill out, key in, text box, textbox, text field, form, write in, populate, search box
key, keyboard, keystroke < shortcut, hotkey, enter, escape, arrow
select, choose, pick, option < dropdown, combo box, menu, radio
hover, mouse over < mouseover, tooltip, cursor, pointer, mouse
drag, drop < drag and drop, slide
scroll, swipe < page down
screenshot, capture, snapshot < picture, image, photo, looks like, look like, snap, screen
snapshot, dom, accessibility tree < page structure, elements, html, on the page
element, selector, locator < button, xpath, css, node, widget
dialog, alert, popup, modal < confirm, prompt
evaluate, script, javascript < run code, inject, snippet, expression
console, console message < js error, javascript error, devtools, browser log
network, request, traffic < xhr, ajax, api call, http call, har, response
cookie, local storage, session storage < session, browser storage
resize, viewport, emulate < window size, screen size, mobile, responsive, device, phone, tablet, throttle, dimensions, width, dark mode
url, link, uri, address < href, hyperlink, website, webpage, permalink
scrape, fetch, crawl, extract < download page, read page, page content, spider, readable, webpage, website, article, html
crawl, map, sitemap < spider, all pages, every page, whole site, entire site, all urls, all links
web, internet, online < google, bing, duckduckgo, search engine, the net
web search < google, bing, look online, research, search online, latest news
api, endpoint, request, http < rest, curl, route, call
specification, openapi, swagger < api definition, api schema, contract, asyncapi
mock, stub, fake < simulate, dummy, sandbox
seo, keyword < backlink, serp, search ranking, organic, traffic
performance, trace < slowly, page speed, page load
network request < api call, http call, failed request
console < javascript error, js error
fill, type < box, field, password, username
resize, viewport < px, pixel, wide, narrow, breakpoint
wait < appear, disappear, spinner, finish loading, shows up
upload < file picker, file input, choose file

# Payments, commerce and finance
payment, charge, transaction, pay < checkout, paid, payment intent, purchase, card, collect money
refund, reimburse < money back, give back, return, chargeback, credit note, repay
invoice, bill, receipt < billing, statement, owe, unpaid, outstanding, receivable, overdue
subscription, plan, membership < recurring, renew, renewal, tier, monthly, churn, trial
price, cost, pricing, rate, fee < how much, expensive, cheap, quote, worth, tariff, afford, charge
billing, cost, spend, expense, budget < spent, spending, money, bill, burn, outlay
coupon, discount, promotion, promo, voucher < deal, offer, sale, percent off, bargain, savings
balance, fund < how much money, cash, wallet, credit, holdings
payout, transfer, withdrawal < wire, send money, remit, deposit, disburse
dispute, chargeback < fraud, contested
customer, client, buyer < shopper, consumer, payer, patron, account, subscriber
vendor, supplier, merchant, seller < provider, payee, retailer
product, item, sku, catalog < sell, goods, merchandise, listing, variant
order, purchase, buy < checkout, bought, acquire, procure, register
shop, store, shopping, ecommerce < buy, purchase, retail, amazon, marketplace, gift, product, cart, brand
cart, basket < bag, checkout
inventory, stock < warehouse, on hand, supply, restock, sold out
shipping, shipment, delivery, fulfillment < ship, parcel, package, courier, tracking number, carrier, dispatch
accounting, ledger, journal < bookkeeping, reconcile, profit and loss, balance sheet, quickbooks, xero
revenue, income, earnings, sales < profit, turnover, mrr, arr
tax, vat < gst, duty, irs, deduction
payroll, salary, compensation < wage, payslip, paycheck, pay
stock, share, equity, ticker < nasdaq, nyse, dividend, etf, quote, market cap, securities
finance, financial, market, investment < inflation, commodity, gold, futures, earnings, valuation, volatility, invest, investor, portfolio, trading, stock, bond, fund, economy, asset, wealth, retirement
currency, exchange rate, forex < dollar, euro, usd, eur, gbp, yen, pound, money
cryptocurrency, coin, token, blockchain < bitcoin, ethereum, nft, defi, wallet, solana, web3, on chain, smart contract
loan, mortgage, credit < borrow, interest rate, debt, lender, repayment
insurance, policy, coverage < premium, claim, insure
payment link, checkout session < pay online, payment page
price, quote < trading at, going for, valued
insider, holder, shareholder < executive, ownership, institutional

# Sales, support and hiring
crm, hubspot, salesforce, pipedrive < deal, lead, opportunity, prospect, sales pipeline
lead, prospect, contact < potential customer, signup, inbound
deal, opportunity < pipeline, sale, closed won, negotiation, forecast
company, account, business, organization < firm, employer, corporation, startup, brand
activity, engagement, interaction < touchpoint, logged call, follow up
support, helpdesk, service desk < ticket, case, customer request, complaint, help desk
review, rating, feedback < testimonial, opinion, stars, nps, satisfaction, rated
advertisement, ad, ads, advertising, campaign < ppc, adwords, promote, marketing, sponsored, impression
job, career, vacancy, position < internship, freelance, full time, part time, hiring, opening, employment, recruit, role, work, interview
candidate, applicant < recruit, hire, talent
resume, cv < cover letter, work experience
employee, staff, worker < hr, headcount, personnel, workforce, new hire

# Design, charts and media
chart, graph, plot, visualize, diagram < draw, figure, infographic, illustrate, visual
line chart < trend, over time, time series, curve
bar chart, column chart < bars, compare categories, ranking
pie chart < donut, doughnut, proportion, percentage, share of, slice, breakdown, parts of a whole
scatter < correlation, relationship between, xy, bubble, dots
histogram, distribution, boxplot, violin < frequency, spread, bins, quartile, outlier, box plot
funnel < conversion, drop off, dropoff, stages
radar < spider, multidimensional
sankey < flow between, flows
venn < overlap, intersection
fishbone < ishikawa, root cause, cause and effect
flowchart, flow diagram, diagram < mermaid, uml, process flow, sequence diagram, architecture, whiteboard, sketch
design, mockup, wireframe, prototype < figma, ui, layout, artboard, canvas, sketch
frame, layer, node, component < artboard, shape, element, group
color, fill, palette < background, hex, rgb, hue, shade, theme
font, typography < typeface, text style
image, picture, photo < photograph, png, jpeg, illustration, artwork, drawing, graphic, wallpaper, thumbnail, gif, art, svg, portrait
icon, logo < favicon, glyph, badge, emblem
edit image, photo editing, image editing < retouch, blur, sharpen, brightness, watermark, remove background
resize, crop, scale < thumbnail, trim, dimensions, enlarge, shrink, upscale
ocr, extract text < scanned, handwriting, text from image, recognize text
video, clip, movie < youtube, footage, mp4, film, vlog, reel, watch
movie, film, tv, show, series < cinema, netflix, episode, actor, streaming, watch, anime, imdb
audio, sound, voice, speech < mp3, wav, recording, podcast, listen
transcribe, transcript, speech to text, subtitle, caption < dictation, spoken, what was said
text to speech, speak, voice < read aloud, out loud, narrate, voiceover, say
music, song, track < jazz, guitar, piano, hip hop, album, artist, spotify, playlist, tune, lyrics, band, singer, chord, melody, genre
play, playback < listen, put on, resume, now playing
skip, next < fast forward
volume < louder, quieter, mute, turn up, turn down
3d, model, mesh, scene < blender, object, render, texture, material, cad
qr, barcode < qr code, scannable
organization chart < org chart, reports to, hierarchy
mind map < brainstorm, idea map
network graph, graph < nodes and edges, connections
treemap < nested rectangles
word cloud < word frequency, frequent words, common words
timeline, gantt < project plan, roadmap
variable, token, style < design token, design system

# Maps, travel and weather
map, location, place < where, nearby, near me, around, area, venue, spot, poi, landmark, neighborhood, closest, nearest, local
geocode, coordinate < latitude, longitude, gps, address, position
direction, route, navigation < how to get, how do i get, get to, drive, driving, walk, commute, way to, cycling, path, traffic
distance, duration, travel time < how far, how long, miles, kilometers, km, eta
elevation, altitude < how high, sea level, height, terrain
weather, forecast < rain, snow, temperature, sunny, umbrella, wind, humidity, storm, cold, hot, warm, climate, precipitation, cloudy, degrees, hurricane, uv
air quality, pollution, aqi < smog, pollen, smoke
travel, trip, tour, itinerary < honeymoon, beach, cruise, backpacking, vacation, holiday, journey, destination, sightseeing, visit, tourist, getaway, attraction, abroad
flight, airline < fly, plane, airfare, airport, layover, aviation
hotel, accommodation, lodging < stay, room, airbnb, hostel, resort, motel, rental
train, rail, transit < subway, metro, bus, station, public transport, tram, timetable
car, vehicle, automobile < auto, truck, ev, dealership, suv, taxi, ride
booking, reservation, reserve, book < table for, ticket, seat
restaurant, dining, food < eat, dinner, lunch, cafe, cuisine, coffee, takeout, bar, hungry
real estate, property, house, home, apartment < rent, housing, flat, condo, realtor, bedroom, landlord
parking < park, garage
charging, charger < electric car, ev

# Maths and science
calculate, compute, calculator, math < arithmetic, work out, evaluate, solve, equation, formula, expression, percent, algebra, calculus
add, sum, plus, addition < total, add up, altogether
subtract, minus, subtraction < difference, take away, deduct
multiply, times, multiplication < product, double, triple
divide, division < quotient, ratio, split, remainder, modulo
average, mean < median, typical
power, exponent < squared, cubed, raised to
derivative, differentiate < gradient, slope
integral, integrate < antiderivative, area under
matrix, vector < determinant, eigenvalue, linear algebra
random < dice, shuffle, coin flip, roll, lottery, uuid
unit, convert, conversion < celsius, fahrenheit, miles, kilograms, inches, metric, imperial, meters, ounces
predict, forecast, prediction < projection, estimate, outlook, future, expect
model, llm, ai < gpt, inference, neural network, completion, fine tune, chatbot, prompt
astronomy, space < nasa, planet, star, galaxy, mars, satellite, moon, rocket, asteroid, telescope
chemistry, molecule, compound < chemical, element, reaction, drug
biology, gene, protein < dna, genome, sequence, species

# Everyday life
product, shopping < laptop, headphones, smartphone, camera, furniture, gadget, electronics, appliance, sneakers, toy
rent, rental, lease < tenant, for rent, sublet
car, vehicle < sedan, hatchback, mileage, motorcycle, used car
art, artwork, museum < painting, sculpture, gallery, exhibition
history, historical < ancient, century, medieval, civilization, empire
earthquake, seismic < quake, tremor, magnitude
fuel, petrol, gas < gasoline, diesel, gas station
habit, routine < streak, daily goal
mental health, wellness, meditation < stress, anxiety, mindfulness, mood
religion, scripture < bible, quran, verse, prayer
social media < instagram, tiktok, facebook, linkedin, hashtag, influencer
podcast, episode < listen, host
child, kid, children < toddler, preschool, kindergarten, baby, son, daughter
ticket, event < concert, festival, theater, gig, seat
programming, code, developer, software < coding, python, java, javascript, programmer
writing, writer, copywriting < essay, ghostwriter, blog post, wording
grant, funding, fund < scholarship, subsidy, sponsorship
language, tutor < pronounce, fluent, grammar, spanish, french, german, japanese, chinese, italian
pet, animal < dog, cat, puppy, vet
plant, garden < flower, soil, seed, watering
news, headline, article < current events, breaking, happening, press, story, newspaper, journalism
recipe, cooking, meal < cook, dish, ingredient, bake, dinner, food, kitchen, grocery
nutrition, diet, calorie < protein, macros, weight loss, healthy eating, vegan
fitness, workout, exercise < gym, training, running, yoga, muscle, steps, cardio
health, medical, medicine < doctor, symptom, disease, drug, patient, clinical, treatment, medication, diagnosis, illness, therapy
sport, game, match, score < football, soccer, basketball, baseball, nba, nfl, league, tennis, cricket, hockey, player, tournament, standings
game, play, puzzle < chess, trivia, quiz, sudoku, rpg, crossword, adventure, gaming, riddle
book, novel, ebook < author, reading, literature, isbn, fiction, chapter
course, lesson, learn, education < beginner, certification, skill, class, study, teach, tutor, student, school, university, curriculum, training, homework, exam, lecture
flashcard, card, deck < anki, spaced repetition, memorize, revise
law, legal, regulation, legislation < lawyer, court, statute, attorney, lawsuit, compliance, act, contract, rights
politics, government < election, congress, parliament, senator, vote, policy, lobbying
horoscope, astrology, zodiac < tarot, fortune, star sign, birth chart
joke, meme, humor < funny, laugh, pun
fashion, clothing, outfit < clothes, wear, dress, shoes, apparel, style
beauty, cosmetics, skincare < makeup, skin, hair
gift, present < birthday, anniversary, christmas
charity, nonprofit, donation < donate, volunteer, fundraising, ngo
light, lamp < bulb, brightness, dim, lighting
thermostat, climate, temperature < heating, air conditioning, cooling, hvac, warmer, cooler
device, entity, sensor < smart home, iot, appliance, switch, plug
simulator, emulator, device < iphone, android, ios, phone, mobile

# Products, by the names that their servers go by
local, filesystem, desktop < my computer, my machine, on disk
ms365, microsoft < outlook, onedrive, sharepoint, onenote, office, excel, planner, microsoft teams, exchange, entra
google, google workspace, gsuite < gmail, gdrive, gcal, gsheet, google docs, g suite
atlassian < jira, confluence, bitbucket
lark, feishu
twitter, x com
`;

/** What a verb does. A request's verb is compared with the one in a tool's name. */
export const ACTIONS = {
  read: `get list read fetch retrieve show view see display search find query lookup look locate describe inspect
    check browse count compare download export explain print enumerate grep cat ls`,
  create: `create add new insert append post send write generate raise register provision spin submit upload invite
    compose reply save jot attach publish remember`,
  update: `update edit modify change set patch rename move alter adjust amend revise tweak fix correct replace mark
    assign reassign reschedule postpone transition close resolve reopen configure bump increase decrease`,
  delete: `delete remove destroy drop erase purge wipe discard clear uninstall revoke forget tear prune unlink detach
    unassign del rm cancel kill terminate`,
  change: `execute stop restart reboot retry rerun enable disable approve reject accept decline install
    upgrade deploy restore revert undo protect prevent grant apply pause resume dismiss notify respond put kick`,
};

/** Verbs that change something, but are nouns as often: "comment on the issue", yet "comment count". */
export const VERBS_OR_NOUNS = `
answer archive ban block book comment commit copy draft email file flag follow fork forward label land leave link lock
log merge message mute note pin ping push queue react record refund release reserve review run scale schedule share
sign star store subscribe switch tag text trash trigger turn watch
`;

/** A request that starts with one of these asks for information. */
export const QUESTION_WORDS = "what which who whose where when why how is are does did do has have was were any";

/** Polite openings, which come before the verb. */
export const OPENINGS = `
please, hi, hey, can you, could you, would you, can i, can we, how do i, how do you, how can i, how to, help me,
i want to, i need to, i d like to, i would like to, we need to, need to, let s, let me, tool to, a tool to, quickly
`;

/** Everyday words that are rare in catalogs, and so would otherwise count for too much. */
export const WEAK_WORDS = `
ability able accident accurate accurately actually additional advanced along already always amazing among anyone
anywhere appreciate appropriate around aspect aspects assist assistance available away back bad based beautiful best
better big bit certain certainly check come comprehensive consider considering cover covering covers curious currently
depth desired detailed different discover done down easily easy effective effectively efficient efficiently else end
enough especially even ever everything exactly excellent exciting experience explore exploring extensive factor
factors feature features few find first focus focused focusing full fun further general give given go going good great
greatly help helpful highly however ideal ideally important include includes including instead interested keep kind
know left less level little long look looking lot make many more most necessary needed needs never nice no not now
numerous offer offering offers often ok old option options other overall particular per perfect personalized possible
possibly potential prefer preferably pretty provide provided provides providing put quick quickly rather ready real
regard regarding related relevant reliable right same say seeking several simple simply since someone soon sort
special specific specifically starting still stuff successfully suitable sure tailor tailored take tell terms think
thorough thoroughly three today together tool tools try trying two type types under unique until use used useful using
usually valuable variety various way ways well whole wide without wondering work world
`;

/** Pairs of verbs that undo each other. Those made with un-, de- or dis- need no entry. */
export const OPPOSITES = `
start stop, enable disable, open close, add remove, accept decline, approve reject, upload download, import export,
pause resume, login logout, attach detach, encode decode, encrypt decrypt, increase decrease, push pull, grant revoke
`;

/** Words that say nothing on their own about the tool wanted. */
export const STOP_WORDS = `
a about after again also am an and another any anything are as at be because been before being both but by can
could d did do does doing don each either else ever for from had has have having he hello her here hers hey hi him
his how i if im in into is it its itself just kindly let like ll m may maybe me might mine much must my need of off
on one only onto or our ours out over own please re really s shall she should so some something such t than thank
thanks that the their them then there these they thing this those though through to too up upon us ve very via want
wanna was we were what whatever when where whether which while who whom whose why will wish with within would yet
you your yours
`;

/** Forms that the stemmer cannot know, each followed by its plain word. */
export const IRREGULAR_FORMS = `
sent send, made make, wrote write, written write, ran run, built build, found find, got get, gave give, given give,
took take, taken take, bought buy, sold sell, paid pay, spent spend, began begin, chose choose, chosen choose,
drew draw, drawn draw, hid hide, hidden hide, kept keep, told tell, shown show, forgot forget, forgotten forget,
children child, indices index, matrices matrix, analyses analysis, apis api, urls url, uris uri, skus sku, cpus cpu,
gpus gpu, ips ip, aliases alias, statuses status, added add, adding add
`;

/** Words that the stemmer would confuse with another: customer and custom, setting and set. */
export const KEPT_APART = `
setting customer container conversation important authorization authorize terminal marketing accounting animation
initiative publication responsive projection university community experience meeting following listing organic
generic general operator performance productivity production positive employee employer engineering training
reaction relative department secretary attendee assignee reviewer watcher runner provider transition localization
finding documentation application appliance observation
`;

/** Values that people put in a request, and the words that replace each. The first match counts. */
export const VALUE_SHAPES: [RegExp, string][] = [
  [/^(?:https?:\/\/|www\.)(?:(?:[\w-]+\.)*?(?:example|([a-z-]+))\.[a-z]+(?![\w.]))?.*/i, "$1 url"],
  [/^[\w.+-]+@[\w-]+\..*/, "email"],
  [/^(?:[\w-]+\.)*(?:example|([\w-]+))\.(?:com|org|net|io|dev|app|co|ai|edu|gov)(?:\/.*)?$/i, "$1 domain website"],
  [/^(node|next|nuxt|vue|react|nest|three|express)\.js$/i, "$1 js"],
  [/^.*\.(pdf|csv|xlsx?|docx?|pptx?|png|jpe?g|gif|svg|mp[34]|zip)$/i, "$1 file"],
  [/^.*\.(?:txt|md|json|ya?ml|toml|xml|html|css|[jt]sx?|py|rb|rs|go|java|sh|log|ini|env)$/, "file"],
  [/^(?:~|\.{0,2}|[A-Z]:)[/\\].*/, "path"],
  [/^(?:#\d+|[A-Z]{2,10}-\d+)$/, "issue"],
  [/^\d+(?:px|x\d+)$/, "pixel"],
  [/^(?:[*+^×÷]|[\d.()]+(?:[*+^][\d.()]+)+|[\d.]+%)$/, "calculate"],
  [/^#[a-z].*/, "channel"],
  [/^@\w.*/, "user"],
  [/^\d{1,2}(?::\d\d)?[ap]m$/i, "calendar"],
  [/^\d+(?:\.\d+){3}(?:\/\d+)?$/, "ip"],
];
